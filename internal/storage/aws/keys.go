package aws

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"slices"
	"sync"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials/processcreds"
)

// Keys sign requests. Without an AccessKeyID, requests are anonymous.
type Keys = sdk.Credentials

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
	if k.keys != nil && (k.keys.Expires.IsZero() || time.Now().Before(k.renewAt)) {
		return *k.keys, nil
	}
	keys, err := k.find(ctx)
	switch {
	case err == nil && (k.keys == nil || keys.AccessKeyID != ""):
		k.keys = &keys
	case k.keys == nil || time.Now().After(k.keys.Expires):
		return Keys{}, cmp.Or(err, errors.New("the role's keys have expired, and no new ones are given"))
	}
	k.renewAt = time.Now().Add(time.Until(k.keys.Expires) / 2)
	return *k.keys, nil
}

// find takes the first source that is set up. If that fails, no other identity stands in for it.
func (k *Keyring) find(ctx context.Context) (Keys, error) {
	switch {
	case isSet("AWS_NO_SIGN_REQUEST"):
		return Keys{}, nil
	case os.Getenv("AWS_ACCESS_KEY_ID") != "":
		return fromEnvironment()
	case os.Getenv("AWS_WEB_IDENTITY_TOKEN_FILE") != "":
		return k.fromWebIdentity(ctx, os.Getenv("AWS_WEB_IDENTITY_TOKEN_FILE"), os.Getenv("AWS_ROLE_ARN"), "")
	}
	keys, err := k.fromProfile(ctx, k.settings.profile, nil)
	switch {
	case err != nil:
		return Keys{}, fmt.Errorf("AWS profile %q: %w", k.settings.profile, err)
	case keys.AccessKeyID != "":
		return keys, nil
	}
	return fromMachine(ctx)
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
func (k *Keyring) fromProfile(ctx context.Context, profile string, via []string) (source Keys, err error) {
	value := func(key string) string { return k.settings.value(profile, key) }
	role, from := value("role_arn"), value("source_profile")
	switch {
	case role == "", len(via) > 0 && value("aws_access_key_id") != "": // a chain ends at the first keys
		return k.ownKeys(ctx, profile)
	case slices.Contains(via, profile):
		return Keys{}, errors.New("its source_profile leads in a circle")
	case value("web_identity_token_file") != "":
		return k.fromWebIdentity(ctx, value("web_identity_token_file"), role, value("role_session_name"))
	case from == profile:
		source, err = k.ownKeys(ctx, profile)
	case from != "":
		source, err = k.fromProfile(ctx, from, append(via, profile))
	case value("credential_source") == "Environment":
		source, err = fromEnvironment()
	case value("credential_source") != "":
		source, err = fromMachine(ctx)
	}
	if err != nil || source.AccessKeyID == "" {
		return Keys{}, cmp.Or(err, fmt.Errorf("no source_profile or credential_source gives keys to assume %s with", role))
	}
	form := url.Values{"Action": {"AssumeRole"}, "RoleSessionName": {cmp.Or(value("role_session_name"), "strata")}}
	if id := value("external_id"); id != "" {
		form.Set("ExternalId", id)
	}
	return k.assume(ctx, role, form, source)
}

// ownKeys are those that a profile holds, or gets from single sign-on or a credential_process.
func (k *Keyring) ownKeys(ctx context.Context, profile string) (Keys, error) {
	value := func(key string) string { return k.settings.value(profile, key) }
	keys := Keys{AccessKeyID: value("aws_access_key_id"), SecretAccessKey: value("aws_secret_access_key"), SessionToken: value("aws_session_token")}
	switch {
	case keys.HasKeys():
		return keys, nil
	case keys.AccessKeyID != "" || keys.SecretAccessKey != "":
		return Keys{}, errors.New("aws_access_key_id and aws_secret_access_key must both be set")
	case cmp.Or(value("sso_session"), value("sso_start_url"), value("sso_account_id"), value("sso_role_name")) != "":
		return k.fromSignOn(ctx, profile)
	case value("credential_process") != "":
		return fromProcess(ctx, value("credential_process"))
	}
	return Keys{}, nil
}

// fromProcess does without the SDK's provider, which would quote bad output.
func fromProcess(ctx context.Context, command string) (Keys, error) {
	process, err := processcreds.DefaultNewCommandBuilder{Args: []string{command}}.NewCommand(ctx)
	if err != nil {
		return Keys{}, err
	}
	process.Stdin, process.Stderr = nil, os.Stderr // standard input may hold the rows
	output, err := process.Output()
	if err != nil {
		return Keys{}, fmt.Errorf("its credential_process failed: %w", err)
	}
	var given grant
	if json.Unmarshal(output, &given) != nil || given.AccessKeyID == "" || given.SecretAccessKey == "" {
		return Keys{}, errors.New("its credential_process printed no keys")
	}
	return given.keys(), nil
}

// A grant is keys as a credential_process and STS spell them.
type grant struct {
	AccessKeyID                   string `json:"AccessKeyId" xml:"AccessKeyId"`
	SecretAccessKey, SessionToken string
	Expiration                    time.Time
}

func (g grant) keys() Keys {
	return Keys{AccessKeyID: g.AccessKeyID, SecretAccessKey: g.SecretAccessKey, SessionToken: g.SessionToken, Expires: g.Expiration}
}
