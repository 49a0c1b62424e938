package aws

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/minio/minio-go/v7/pkg/credentials"
)

// Keys sign requests. Without an AccessKeyID, requests are anonymous.
type Keys = credentials.Value

// A Keyring fetches keys when they are first wanted, and again before they expire.
type Keyring struct {
	settings *Settings
	client   *http.Client

	mu      sync.Mutex
	keys    *Keys
	renewAt time.Time
}

// Keyring returns one that asks for roles through a client.
func (s *Settings) Keyring(client *http.Client) *Keyring {
	return &Keyring{settings: s, client: client}
}

// Keys returns the keys to use now.
func (k *Keyring) Keys(ctx context.Context) (Keys, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.keys != nil && (k.keys.Expiration.IsZero() || time.Now().Before(k.renewAt)) {
		return *k.keys, nil
	}
	keys, err := k.find(&credentials.CredContext{Context: ctx, Client: k.client})
	switch {
	case err == nil && (k.keys == nil || keys.AccessKeyID != ""):
		k.keys = &keys
	case k.keys == nil || time.Now().After(k.keys.Expiration):
		return Keys{}, cmp.Or(err, errors.New("the role's keys have expired, and no new ones are given"))
	}
	k.renewAt = time.Now().Add(time.Until(k.keys.Expiration) / 2)
	return *k.keys, nil
}

// find takes the first source that is set up. If that fails, no other identity stands in for it.
func (k *Keyring) find(cc *credentials.CredContext) (Keys, error) {
	switch {
	case isSet("AWS_NO_SIGN_REQUEST"):
		return Keys{}, nil
	case os.Getenv("AWS_ACCESS_KEY_ID") != "":
		return fromEnvironment()
	case os.Getenv("AWS_WEB_IDENTITY_TOKEN_FILE") != "":
		return k.fromWebIdentity(cc, os.Getenv("AWS_WEB_IDENTITY_TOKEN_FILE"), os.Getenv("AWS_ROLE_ARN"))
	}
	keys, err := k.fromProfile(cc, k.settings.profile, nil)
	switch {
	case err != nil:
		return Keys{}, fmt.Errorf("AWS profile %q: %w", k.settings.profile, err)
	case keys.AccessKeyID != "":
		return keys, nil
	}
	return k.fromMachine(cc)
}

func fromEnvironment() (Keys, error) {
	keys := Keys{
		AccessKeyID:     os.Getenv("AWS_ACCESS_KEY_ID"),
		SecretAccessKey: os.Getenv("AWS_SECRET_ACCESS_KEY"),
		SessionToken:    os.Getenv("AWS_SESSION_TOKEN"),
	}
	if keys.AccessKeyID == "" || keys.SecretAccessKey == "" {
		return Keys{}, errors.New("AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY must both be set")
	}
	return keys, nil
}

// fromProfile follows a chain of roles, of which it has passed those in via.
func (k *Keyring) fromProfile(cc *credentials.CredContext, profile string, via []string) (source Keys, err error) {
	value := func(key string) string { return k.settings.value(profile, key) }
	role, from := value("role_arn"), value("source_profile")
	switch {
	case role == "":
		return k.ownKeys(cc, profile)
	case slices.Contains(via, profile):
		return Keys{}, errors.New("its source_profile leads in a circle")
	case value("web_identity_token_file") != "":
		return k.fromWebIdentity(cc, value("web_identity_token_file"), role)
	case from == profile:
		source, err = k.ownKeys(cc, profile)
	case from != "":
		source, err = k.fromProfile(cc, from, append(via, profile))
	case value("credential_source") == "Environment":
		source, err = fromEnvironment()
	case value("credential_source") != "":
		source, err = k.fromMachine(cc)
	}
	if err != nil || source.AccessKeyID == "" {
		return Keys{}, cmp.Or(err, fmt.Errorf("no source_profile or credential_source gives keys to assume %s with", role))
	}
	sts := credentials.STSAssumeRole{STSEndpoint: k.stsEndpoint(), Options: credentials.STSAssumeRoleOptions{
		AccessKey: source.AccessKeyID, SecretKey: source.SecretAccessKey, SessionToken: source.SessionToken,
		Location: k.settings.Region, RoleARN: role, ExternalID: value("external_id"),
		RoleSessionName: cmp.Or(value("role_session_name"), "strata"),
	}}
	keys, err := sts.RetrieveWithCredContext(cc)
	return keys, roleError(role, err)
}

// ownKeys are those that a profile holds, or gets from single sign-on or a credential_process.
func (k *Keyring) ownKeys(cc *credentials.CredContext, profile string) (Keys, error) {
	if len(k.settings.sections(profile)) == 0 {
		return Keys{}, nil
	}
	return (&credentials.FileAWSCredentials{Profile: profile}).RetrieveWithCredContext(cc)
}

func (k *Keyring) fromWebIdentity(cc *credentials.CredContext, tokenFile, role string) (Keys, error) {
	token, err := os.ReadFile(tokenFile)
	if err != nil {
		return Keys{}, roleError(role, err)
	}
	sts := credentials.STSWebIdentity{STSEndpoint: k.stsEndpoint(), RoleARN: role,
		GetWebIDTokenExpiry: func() (*credentials.WebIdentityToken, error) {
			return &credentials.WebIdentityToken{Token: strings.TrimSpace(string(token))}, nil
		}}
	keys, err := sts.RetrieveWithCredContext(cc)
	return keys, roleError(role, err)
}

func (k *Keyring) stsEndpoint() string {
	return cmp.Or(k.settings.endpoint("sts"), "https://"+Host("sts", k.settings.Region))
}

func roleError(role string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot assume the role %s: %w", role, err)
}

// fromMachine asks for the role of this container or instance. Elsewhere there are no keys.
func (k *Keyring) fromMachine(cc *credentials.CredContext) (Keys, error) {
	const patience = time.Second                                                // as the AWS tools have
	direct := &http.Client{Transport: &http.Transport{}, Timeout: 5 * patience} // never through a proxy
	defer direct.CloseIdleConnections()
	if os.Getenv("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI") != "" || os.Getenv("AWS_CONTAINER_CREDENTIALS_FULL_URI") != "" {
		keys, err := (&credentials.IAM{Client: direct}).RetrieveWithCredContext(cc)
		return keys, roleError("of this container", err)
	}
	if isSet("AWS_EC2_METADATA_DISABLED") {
		return Keys{}, nil
	}
	direct.Timeout = patience
	instance := credentials.IAM{Client: direct, Endpoint: strings.TrimSuffix(os.Getenv("AWS_EC2_METADATA_SERVICE_ENDPOINT"), "/")}
	keys, _ := instance.RetrieveWithCredContext(cc) // a failure means that this is no instance with a role
	return keys, cc.Context.Err()
}
