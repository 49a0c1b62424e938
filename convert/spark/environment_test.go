package spark

import (
	"maps"
	"testing"

	"github.com/strata/strata/pushdown"
)

func TestKeysGoOnlyWithJobsOnS3(t *testing.T) {
	for name, value := range map[string]string{"AWS_ACCESS_KEY_ID": "testkey", "AWS_SECRET_ACCESS_KEY": "hush", "AWS_SESSION_TOKEN": "", "HADOOP_USER_NAME": "etl"} {
		t.Setenv(name, value)
	}
	for _, output := range []string{"s3-reports", "hdfs://127.0.0.1/out"} {
		if got := environment(new(pushdown.Table), output); !maps.Equal(got, map[string]string{"HADOOP_USER_NAME": "etl"}) {
			t.Errorf("a job that writes %s passes on %v", output, got)
		}
	}
	got := environment(new(pushdown.Table), "s3://bucket/out")
	if _, overridesToken := got["AWS_SESSION_TOKEN"]; got["AWS_SECRET_ACCESS_KEY"] != "hush" || !overridesToken {
		t.Errorf("a job on S3 passes on %v", got)
	}
}
