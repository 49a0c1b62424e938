// Package aws finds the endpoint, region and keys for S3 where the AWS tools look for them.
//
// It takes from the SDK only packages that cost nothing to start. Its config package and service
// clients, like minio-go, would add a millisecond to every command.
package aws

import (
	"cmp"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"gopkg.in/ini.v1"
)

// Settings are what the environment and the chosen profile say about S3.
type Settings struct {
	Endpoint    *url.URL // nil for AWS itself
	Region      string
	VirtualHost bool   // a bucket is part of the endpoint's host name, and not of its path
	CABundle    string // a file of certificates to trust

	profile             string
	config, credentials *ini.File
}

// Load reads the environment and the shared files. It makes no request.
func Load() (s *Settings, err error) {
	s = &Settings{profile: cmp.Or(os.Getenv("AWS_PROFILE"), "default")}
	if s.config, err = loadFile("AWS_CONFIG_FILE", "config"); err != nil {
		return nil, err
	}
	if s.credentials, err = loadFile("AWS_SHARED_CREDENTIALS_FILE", "credentials"); err != nil {
		return nil, err
	}
	if s.profile != "default" && len(s.sections(s.profile)) == 0 {
		return nil, fmt.Errorf("AWS_PROFILE names %q, and there is no such profile", s.profile)
	}
	s.Region = cmp.Or(os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION"), s.value(s.profile, "region"), "us-east-1")
	s.CABundle = cmp.Or(os.Getenv("AWS_CA_BUNDLE"), s.value(s.profile, "ca_bundle"))
	s.VirtualHost = nested(s.sections(s.profile), "s3", "addressing_style") == "virtual"
	if endpoint := s.endpoint("s3"); endpoint != "" {
		s.Endpoint, err = url.Parse(endpoint)
		if err != nil || s.Endpoint.Host == "" || s.Endpoint.Scheme != "http" && s.Endpoint.Scheme != "https" {
			return nil, fmt.Errorf("the endpoint (AWS_ENDPOINT_URL, or endpoint_url in profile %q) must be an http:// or https:// URL", s.profile)
		}
	}
	return s, nil
}

// Host is the name of one of AWS's own services in a region.
func Host(service, region string) string {
	if strings.HasPrefix(region, "cn-") {
		return service + "." + region + ".amazonaws.com.cn"
	}
	return service + "." + region + ".amazonaws.com"
}

// inHome is where the AWS tools keep a file of the user's.
func inHome(name string) string {
	home, _ := os.UserHomeDir() // without one, there is no file to find
	return filepath.Join(cmp.Or(home, "/"), ".aws", name)
}

func loadFile(variable, base string) (*ini.File, error) {
	name := cmp.Or(os.Getenv(variable), inHome(base))
	file, err := ini.LoadSources(ini.LoadOptions{
		Loose: true, AllowNestedValues: true, SpaceBeforeInlineComment: true,
		ChildSectionDelimiter: "\n", // or the profile a.b would inherit the keys of a
	}, name)
	if err != nil { // whose text would quote the line, secret and all
		return nil, fmt.Errorf("%s cannot be read as an AWS settings file", name)
	}
	return file, nil
}

// endpoint is the URL that the user gave for a service, if any.
func (s *Settings) endpoint(service string) string {
	services := s.config.Section("services " + s.value(s.profile, "services"))
	return cmp.Or(
		os.Getenv("AWS_ENDPOINT_URL_"+strings.ToUpper(service)),
		os.Getenv("AWS_ENDPOINT_URL"),
		nested([]*ini.Section{services}, service, "endpoint_url"),
		s.value(s.profile, "endpoint_url"),
	)
}

// sections returns the parts of a profile, the one that prevails first.
func (s *Settings) sections(profile string) (found []*ini.Section) {
	add := func(file *ini.File, name string) {
		if file.HasSection(name) {
			found = append(found, file.Section(name))
		}
	}
	add(s.credentials, profile)
	add(s.config, "profile "+profile)
	if profile == "default" {
		add(s.config, profile)
	}
	return found
}

func (s *Settings) value(profile, key string) string {
	for _, section := range s.sections(profile) {
		if section.HasKey(key) {
			return section.Key(key).Value()
		}
	}
	return ""
}

// nested reads a setting that is indented below another.
func nested(sections []*ini.Section, outer, inner string) string {
	for _, section := range sections {
		for _, line := range section.Key(outer).NestedValues() {
			if key, value, _ := strings.Cut(line, "="); strings.TrimSpace(key) == inner {
				return strings.TrimSpace(value)
			}
		}
	}
	return ""
}

func isSet(variable string) bool {
	value := strings.ToLower(os.Getenv(variable))
	return value == "true" || value == "yes" || value == "1"
}
