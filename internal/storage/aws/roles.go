package aws

import (
	"cmp"
	"context"
	"crypto/sha1"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"
)

func (k *Keyring) fromWebIdentity(ctx context.Context, tokenFile, role, session string) (Keys, error) {
	token, err := os.ReadFile(tokenFile)
	if err != nil {
		return Keys{}, roleError(role, err)
	}
	return k.assume(ctx, role, url.Values{
		"Action": {"AssumeRoleWithWebIdentity"}, "WebIdentityToken": {strings.TrimSpace(string(token))},
		"RoleSessionName": {cmp.Or(session, os.Getenv("AWS_ROLE_SESSION_NAME"), "strata")},
	}, Keys{})
}

// assume asks STS for a role.
func (k *Keyring) assume(ctx context.Context, role string, form url.Values, asker Keys) (_ Keys, err error) {
	defer func() { err = roleError(role, err) }()
	if form.Set("Version", "2011-06-15"); role != "" { // MinIO can do without
		form.Set("RoleArn", role)
	}
	body, endpoint := form.Encode(), cmp.Or(k.settings.endpoint("sts"), "https://"+Host("sts", k.settings.Region))
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, endpoint, strings.NewReader(body))
	if err != nil {
		return Keys{}, err
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if err := Sign(request, []byte(body), asker, "sts", k.settings.Region, time.Now()); err != nil {
		return Keys{}, err
	}
	var answer struct {
		Plain grant `xml:"AssumeRoleResult>Credentials"`
		Web   grant `xml:"AssumeRoleWithWebIdentityResult>Credentials"`
		Error struct{ Code, Message string }
	}
	status, err := k.ask(request, xml.Unmarshal, &answer)
	if keys := cmp.Or(answer.Plain, answer.Web).keys(); err != nil || keys.HasKeys() {
		return keys, err
	}
	return Keys{}, fmt.Errorf("STS answered %s: %q", cmp.Or(answer.Error.Code, status), answer.Error.Message)
}

// fromSignOn trades the token that `aws sso login` has left for the keys of a profile's role.
func (k *Keyring) fromSignOn(ctx context.Context, profile string) (Keys, error) {
	value := func(key string) string { return k.settings.value(profile, key) }
	login, account, role := cmp.Or(value("sso_session"), value("sso_start_url")), value("sso_account_id"), value("sso_role_name")
	if login == "" || account == "" || role == "" {
		return Keys{}, errors.New("single sign-on needs sso_account_id, sso_role_name, and sso_session or sso_start_url")
	}
	var token struct {
		AccessToken, Region string
		ExpiresAt           time.Time
	}
	cached, err := os.ReadFile(inHome(fmt.Sprintf("sso/cache/%x.json", sha1.Sum([]byte(login)))))
	if err != nil || json.Unmarshal(cached, &token) != nil || time.Now().After(token.ExpiresAt) {
		return Keys{}, errors.New("it is not signed on; run `aws sso login`")
	}
	region := cmp.Or(k.settings.config.Section("sso-session "+login).Key("sso_region").Value(), value("sso_region"), token.Region)
	portal := cmp.Or(os.Getenv("AWS_ENDPOINT_URL_SSO"), "https://"+Host("portal.sso", region))
	query := url.Values{"account_id": {account}, "role_name": {role}}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, portal+"/federation/credentials?"+query.Encode(), nil)
	if err != nil {
		return Keys{}, err
	}
	request.Header.Set("X-Amz-Sso_bearer_token", token.AccessToken)
	var answer struct {
		RoleCredentials struct {
			grant
			Expiration int64 // in milliseconds
		}
	}
	status, err := k.ask(request, json.Unmarshal, &answer)
	keys := answer.RoleCredentials.keys()
	if keys.Expires = time.UnixMilli(answer.RoleCredentials.Expiration); err == nil && !keys.HasKeys() {
		err = fmt.Errorf("single sign-on answered %s; try `aws sso login`", status)
	}
	return keys, roleError(role, err)
}

// stay follows no redirect, since a request for keys holds secrets.
func stay(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }

// ask decodes whatever it can of the answer to a request.
func (k *Keyring) ask(request *http.Request, decode func([]byte, any) error, answer any) (status string, err error) {
	response, err := k.send(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close() //nolint:errcheck // nothing was written
	body, err := io.ReadAll(io.LimitReader(response.Body, 1<<20))
	_ = decode(body, answer) // the caller looks for keys
	return response.Status, err
}

// send tries a service that is busy, or drops the connection, as often as the AWS tools do.
func (k *Keyring) send(request *http.Request) (*http.Response, error) {
	const attempts, pause = 3, 100 * time.Millisecond
	client := *k.client
	client.Timeout, client.CheckRedirect = time.Minute, stay
	for attempt := 1; ; attempt++ {
		response, err := client.Do(request)
		isBusy := err == nil && (response.StatusCode >= http.StatusInternalServerError || response.StatusCode == http.StatusTooManyRequests)
		if attempt == attempts || !isBusy && (err == nil || os.IsTimeout(err) || request.Context().Err() != nil) {
			return response, err
		}
		if isBusy {
			_ = response.Body.Close() // nothing was written
		}
		time.Sleep(pause << attempt)
		if request = request.Clone(request.Context()); request.GetBody != nil {
			request.Body, _ = request.GetBody() // it is in memory
		}
	}
}

func roleError(role string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot assume the role %s: %w", role, err)
}
