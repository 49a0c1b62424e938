package aws

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
)

const config = `
[default]
region = eu-west-1
[profile lab]
region = ap-south-1
services = own
s3 =
  addressing_style = virtual
[services own]
s3 =
  endpoint_url = http://127.0.0.1:1
[profile reader]
role_arn = reader
source_profile = lab
[profile chained]
role_arn = chained
source_profile = reader
[profile circle]
role_arn = circle
source_profile = circle2
[profile circle2]
role_arn = circle2
source_profile = circle
`

// prepare sets up an environment in which every service is one local server. Keys that
// it hands out are named after the role, and after the key that asked for them.
func prepare(t *testing.T, variables string, lifetime time.Duration) (requests *int) {
	requests = new(int)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		*requests++
		expiry := time.Now().Add(lifetime).Format(time.RFC3339)
		switch action := r.FormValue("Action"); {
		case action != "":
			by := r.FormValue("WebIdentityToken") + strings.TrimPrefix(regexp.MustCompile(`=[^/]*`).FindString(r.Header.Get("Authorization")), "=")
			_, _ = fmt.Fprintf(w, `<%[1]sResponse xmlns="https://sts.amazonaws.com/doc/2011-06-15/"><%[1]sResult><Credentials><AccessKeyId>%s by %s</AccessKeyId>
				<SecretAccessKey>s</SecretAccessKey><Expiration>%s</Expiration></Credentials></%[1]sResult></%[1]sResponse>`, action, r.FormValue("RoleArn"), by, expiry)
		case strings.HasSuffix(r.URL.Path, "/"), r.Method == http.MethodPut:
			_, _ = fmt.Fprint(w, "instance")
		default:
			_, _ = fmt.Fprintf(w, `{"Code":"Success","AccessKeyId":%q,"SecretAccessKey":"s","Expiration":%q}`, filepath.Base(r.URL.Path), expiry)
		}
	}))
	t.Cleanup(server.Close)
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
		}
	}
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{"config": config, "credentials": "[lab]\naws_access_key_id = lab\naws_secret_access_key = s\n", "token": "jwt\n", "bad": "hush"} {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for variable := range strings.FieldsSeq("CONFIG_FILE=config SHARED_CREDENTIALS_FILE=credentials ENDPOINT_URL_STS=SERVER EC2_METADATA_SERVICE_ENDPOINT=SERVER " + variables) {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv("AWS_"+name, strings.ReplaceAll(value, "SERVER", server.URL))
	}
	return requests
}

func TestWhereKeysComeFrom(t *testing.T) {
	for variables, want := range map[string]string{
		"ACCESS_KEY_ID=env SECRET_ACCESS_KEY=s PROFILE=lab":       "env",
		"ACCESS_KEY_ID=env SECRET_ACCESS_KEY=s NO_SIGN_REQUEST=1": "",
		"PROFILE=lab":     "lab",
		"PROFILE=chained": "chained by reader by lab",
		"WEB_IDENTITY_TOKEN_FILE=token ROLE_ARN=pod":      "pod by jwt",
		"CONTAINER_CREDENTIALS_FULL_URI=SERVER/container": "container",
		"":                            "instance",
		"EC2_METADATA_DISABLED=true":  "",
		"ACCESS_KEY_ID=env":           "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY must both be set",
		"PROFILE=circle":              `AWS profile "circle": its source_profile leads in a circle`,
		"PROFILE=typo":                `AWS_PROFILE names "typo", and there is no such profile`,
		"SHARED_CREDENTIALS_FILE=bad": "bad cannot be read as an AWS settings file",
	} {
		t.Run(variables, func(t *testing.T) {
			prepare(t, variables, time.Hour)
			var keys Keys
			settings, err := Load()
			if err == nil {
				keys, err = settings.Keyring(http.DefaultClient).Keys(t.Context())
			}
			got := keys.AccessKeyID
			if err != nil {
				got = err.Error()
			}
			if got != want {
				t.Errorf("got %q, want %q", got, want)
			}
		})
	}
}

func TestKeysAreKeptUntilTheyNearTheirEnd(t *testing.T) {
	for lifetime, want := range map[time.Duration]int{time.Hour: 1, -time.Second: 3} {
		requests := prepare(t, "PROFILE=reader", lifetime)
		settings, err := Load()
		if err != nil {
			t.Fatal(err)
		}
		keyring := settings.Keyring(http.DefaultClient)
		for range 3 {
			if _, err := keyring.Keys(t.Context()); err != nil {
				t.Fatal(err)
			}
		}
		if *requests != want {
			t.Errorf("keys that last %v were fetched %d times", lifetime, *requests)
		}
	}
}

func TestSettings(t *testing.T) {
	for variables, want := range map[string]string{
		"":                 "<nil> eu-west-1 false",
		"CONFIG_FILE=none": "<nil> us-east-1 false",
		"PROFILE=lab":      "http://127.0.0.1:1 ap-south-1 true",
		"PROFILE=lab ENDPOINT_URL=http://127.0.0.1:2 DEFAULT_REGION=b":                                 "http://127.0.0.1:2 b true",
		"ENDPOINT_URL=http://127.0.0.1:2 ENDPOINT_URL_S3=http://127.0.0.1:3 REGION=a DEFAULT_REGION=b": "http://127.0.0.1:3 a false",
	} {
		prepare(t, variables, time.Hour)
		s, err := Load()
		if err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprintf("%v %s %v", s.Endpoint, s.Region, s.VirtualHost); got != want {
			t.Errorf("%s: got %s, want %s", variables, got, want)
		}
	}
}
