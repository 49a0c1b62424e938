package aws

import (
	"context"
	"errors"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials/ec2rolecreds"
	"github.com/aws/aws-sdk-go-v2/credentials/endpointcreds"
	"github.com/aws/aws-sdk-go-v2/feature/ec2/imds"
)

// containerAgents are where ECS and EKS hand out keys.
var containerAgents = []string{"169.254.170.2", "169.254.170.23", "fd00:ec2::23"}

// fromMachine asks for the role of this container or instance. Elsewhere there are no keys.
func fromMachine(ctx context.Context) (Keys, error) {
	const patience = time.Second                                                                     // as the AWS tools have
	direct := &http.Client{Transport: &http.Transport{}, CheckRedirect: stay, Timeout: 5 * patience} // never through a proxy
	defer direct.CloseIdleConnections()
	agent := os.Getenv("AWS_CONTAINER_CREDENTIALS_FULL_URI")
	if path := os.Getenv("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI"); path != "" {
		agent = "http://" + containerAgents[0] + path
	}
	if agent != "" {
		keys, err := fromContainer(ctx, direct, agent)
		return keys, roleError("of this container", err)
	}
	if isSet("AWS_EC2_METADATA_DISABLED") {
		return Keys{}, nil
	}
	direct.Timeout = patience
	service := imds.New(imds.Options{HTTPClient: direct, Retryer: sdk.NopRetryer{}})
	keys, err := ec2rolecreds.New(func(o *ec2rolecreds.Options) { o.Client = service }).Retrieve(ctx)
	if err != nil { // then this is no instance with a role
		return Keys{}, ctx.Err()
	}
	return keys, nil
}

func fromContainer(ctx context.Context, client *http.Client, agent string) (Keys, error) {
	if !isSafeAgent(agent) {
		return Keys{}, errors.New("its address must be https://, on this machine, or that of ECS or EKS")
	}
	token := os.Getenv("AWS_CONTAINER_AUTHORIZATION_TOKEN")
	if file := os.Getenv("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE"); file != "" {
		text, err := os.ReadFile(file)
		if err != nil {
			return Keys{}, err
		}
		token = strings.TrimSpace(string(text))
	}
	keys, err := endpointcreds.New(agent, func(o *endpointcreds.Options) { o.HTTPClient, o.AuthorizationToken = client, token }).Retrieve(ctx)
	if err == nil && !keys.HasKeys() {
		return Keys{}, errors.New("its agent gave no keys")
	}
	return keys, err
}

// isSafeAgent says whether keys from an address would cross no network in the clear.
func isSafeAgent(agent string) bool {
	u, err := url.Parse(agent)
	if err != nil {
		return false
	}
	address, _ := netip.ParseAddr(u.Hostname())
	return u.Scheme == "https" || u.Hostname() == "localhost" || address.IsLoopback() || slices.Contains(containerAgents, u.Hostname())
}
