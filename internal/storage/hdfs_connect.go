package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/user"
	"strconv"
	"strings"
	"sync"

	"github.com/colinmarc/hdfs/v2"
	"github.com/colinmarc/hdfs/v2/hadoopconf"
	"github.com/dustin/go-humanize"
	kerberos "github.com/jcmturner/gokrb5/v8/client"
	kerberosconfig "github.com/jcmturner/gokrb5/v8/config"
	tickets "github.com/jcmturner/gokrb5/v8/credentials"
)

// A cluster is the driver for HDFS.
type cluster struct {
	conf    hadoopconf.HadoopConf
	options hdfs.ClientOptions

	connecting sync.Mutex
	client     *hdfs.Client // nil until first needed
	defaults   hdfs.ServerDefaults
}

// hdfsStore adds renaming and access to what all remote stores do.
type hdfsStore struct {
	remote
	Renamer
	Inheritor
}

// newHDFS takes a namenode, a name service, or nothing for the configured file system.
func newHDFS(host string) (Store, error) {
	conf, err := hadoopconf.LoadFromEnvironment()
	if err != nil {
		return nil, fmt.Errorf("the Hadoop configuration cannot be read: %w", err)
	}
	c := &cluster{conf: conf, options: hdfs.ClientOptionsFromConf(conf)}
	o := &c.options
	if host != "" {
		if o.Addresses = conf.NamenodesForNameservice(host); len(o.Addresses) == 0 {
			o.Addresses = []string{host}
		}
	}
	if len(o.Addresses) == 0 {
		return nil, errors.New("it names no namenode; write hdfs://host:port/path, or set HADOOP_CONF_DIR")
	}
	for i, address := range o.Addresses {
		o.Addresses[i] = withPort(address)
	}
	o.NamenodeDialFunc, o.DatanodeDialFunc, o.DatanodeRecovery = dial, dial, true
	o.NamenodeReadTimeout, o.NamenodeWriteTimeout = idleTime, idleTime
	return hdfsStore{remote{c}, c, c}, c.identify()
}

func withPort(host string) string {
	if _, _, err := net.SplitHostPort(host); err != nil {
		return host + ":8020"
	}
	return host
}

// identify finds who to act as, the way Hadoop's own client does.
func (c *cluster) identify() (err error) {
	o := &c.options
	switch o.User = os.Getenv("HADOOP_USER_NAME"); {
	case o.KerberosClient != nil && os.Getenv("HADOOP_TOKEN_FILE_LOCATION") != "":
		o.Token, err = hdfs.LoadDelegationTokenFile(os.Getenv("HADOOP_TOKEN_FILE_LOCATION"))
	case o.KerberosClient != nil:
		if o.KerberosClient, err = kerberosClient(); err != nil {
			err = fmt.Errorf("the cluster uses Kerberos, so run kinit first: %w", err)
		}
	case o.User == "":
		me, err := user.Current()
		if err != nil {
			return errors.New("this user has no name; set HADOOP_USER_NAME")
		}
		o.User = me.Username
	}
	return err
}

func kerberosClient() (*kerberos.Client, error) {
	config, err := kerberosconfig.Load(cmp.Or(os.Getenv("KRB5_CONFIG"), "/etc/krb5.conf"))
	if err != nil {
		return nil, err
	}
	cache, err := tickets.LoadCCache(cmp.Or(strings.TrimPrefix(os.Getenv("KRB5CCNAME"), "FILE:"), fmt.Sprint("/tmp/krb5cc_", os.Getuid())))
	if err != nil {
		return nil, err
	}
	return kerberos.NewFromCCache(cache, config)
}

func (c *cluster) connect() error {
	c.connecting.Lock()
	defer c.connecting.Unlock()
	if c.client != nil {
		return nil
	}
	client, err := hdfs.NewClient(c.options)
	if err == nil {
		// The client keeps these without a lock, so they are fetched before it is shared.
		if c.defaults, err = client.ServerDefaults(); err == nil {
			c.client = client
			return nil
		}
		_ = client.Close()
	}
	text := hdfsError(err).Error()
	return fmt.Errorf("no answer from the namenode %s: %s", strings.Join(c.options.Addresses, " or "), strings.TrimSpace(text[strings.LastIndex(text, ":")+1:]))
}

// do retries work that can safely be done twice.
func (c *cluster) do(ctx context.Context, work func() error) error {
	if err := c.connect(); err != nil {
		return err
	}
	return retry(ctx, func() error {
		trafficOf(ctx).Requests.Add(1)
		return hdfsError(work())
	})
}

// hdfsError drops Java's stack trace, and marks as passing whatever is not the namenode's verdict.
func hdfsError(err error) error {
	err = Cause(err)
	java, isVerdict := err.(hdfs.Error)
	switch {
	case err == nil, errors.Is(err, fs.ErrExist), errors.Is(err, errChanged), errors.Is(err, errNoFolder), errors.Is(err, fs.ErrInvalid):
		return err
	case errors.Is(err, fs.ErrNotExist):
		return errMissing
	case errors.Is(err, fs.ErrPermission):
		return fmt.Errorf("%w; HADOOP_USER_NAME or kinit chooses the user", err)
	case !isVerdict:
		return passing{err}
	}
	line, _, _ := strings.Cut(java.Message(), "\n")
	if strings.HasPrefix(line, "rename destination directory is not empty") { // which has no exception of its own
		return fs.ErrExist
	}
	err = verdict{java.Exception(), cmp.Or(strings.TrimSpace(line), java.Exception())}
	if isException(err, "RetriableException") {
		return passing{err}
	}
	return err
}

// A verdict is an exception that the namenode threw.
type verdict struct{ class, text string }

func (v verdict) Error() string { return v.text }

func isException(err error, class string) bool {
	v, ok := errors.AsType[verdict](err)
	return ok && strings.HasSuffix(v.class, "."+class)
}

// layout is the replication and block size of new files, which in Hadoop are the client's to choose.
func (c *cluster) layout() (replication int, blockSize int64) {
	replication, _ = strconv.Atoi(c.conf["dfs.replication"])
	size := strings.ToLower(c.conf["dfs.blocksize"])
	if strings.ContainsAny(size, "kmgt") {
		size += "ib"
	}
	bytes, _ := humanize.ParseBytes(size)
	return cmp.Or(replication, c.defaults.Replication), cmp.Or(int64(bytes), c.defaults.BlockSize)
}

// masked applies the configured umask. One that is not in octal keeps new files private.
func (c *cluster) masked(mode fs.FileMode) fs.FileMode {
	mask, err := strconv.ParseUint(cmp.Or(strings.TrimSpace(c.conf["fs.permissions.umask-mode"]), "022"), 8, 9)
	if err != nil {
		mask = 0o077
	}
	return mode &^ fs.FileMode(mask)
}
