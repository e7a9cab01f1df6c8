//go:build deploy

package deploy

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"

	"delibera/test/rig/testenv"
)

// A cluster is a real control plane on loopback. It has no kubelet, so Pods
// are admitted and then stay Pending.
type cluster struct {
	t   *testing.T
	env testenv.Env
}

const kubeconfig = `apiVersion: v1
kind: Config
current-context: test
clusters: [{name: test, cluster: {server: "https://%s", certificate-authority: %q}}]
users: [{name: admin, user: {token: %q}}]
contexts: [{name: test, context: {cluster: test, user: admin, namespace: delibera}}]
`

func startCluster(t *testing.T) *cluster {
	t.Helper()
	dir, token := t.TempDir(), rand.Text()
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(t, err)
	keyFile := testenv.WriteFile(t, dir, "accounts.key", string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})))

	etcd, peer := "http://"+testenv.FreeAddr(t), "http://"+testenv.FreeAddr(t)
	start(t, command(t, "etcd", "--data-dir", filepath.Join(dir, "etcd"),
		"--listen-client-urls", etcd, "--advertise-client-urls", etcd,
		"--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer, "--initial-cluster", "default="+peer,
	)).AwaitOK(etcd + "/health")

	addr := testenv.FreeAddr(t)
	host, port, err := net.SplitHostPort(addr)
	require.NoError(t, err)
	server := start(t, command(t, "kube-apiserver", "--etcd-servers", etcd,
		"--bind-address", host, "--advertise-address", host, "--secure-port", port, "--cert-dir", dir,
		"--endpoint-reconciler-type", "none", "--service-cluster-ip-range", "10.96.0.0/24",
		"--token-auth-file", testenv.WriteFile(t, dir, "tokens.csv", token+",admin,1,system:masters\n"), "--authorization-mode", "RBAC",
		"--service-account-issuer", "https://"+addr, "--service-account-key-file", keyFile, "--service-account-signing-key-file", keyFile,
	))
	config := testenv.WriteFile(t, dir, "kubeconfig", fmt.Sprintf(kubeconfig, addr, filepath.Join(dir, "apiserver.crt"), token))
	c := &cluster{t: t, env: testenv.Env{"PATH": os.Getenv("PATH"), "HOME": dir, "KUBECONFIG": config}}
	// Asking in a loop would take the processor from the server that is starting.
	server.Await("Serving securely")
	server.Until("it is ready", func() bool { return c.command("kubectl", "get", "--raw", "/readyz").Run() == nil })

	start(t, command(t, "kube-controller-manager", "--kubeconfig", config, "--secure-port=0", "--leader-elect=false",
		"--controllers", "deployment,replicaset,statefulset,serviceaccount,disruption", "--kube-api-qps", "200"))
	return c
}

var shellBlock = regexp.MustCompile("(?s)```sh\n(kubectl apply -k deploy/k8s\n.*?)```")

// install starts a cluster and runs the manual's commands on it.
func install(t *testing.T) *cluster {
	t.Helper()
	testenv.Program(t, "openssl")
	c := startCluster(t)
	commands := shellBlock.FindStringSubmatch(testenv.ReadFile(t, "../docs/deployment.md"))
	require.NotNil(t, commands, "the manual has no commands that install")
	said, err := c.command("sh", "-ec", commands[1]).CombinedOutput()
	require.NoError(t, err, "%s", said)
	// Pod Security only warns of a Deployment whose Pods it will refuse.
	require.NotContains(t, string(said), "Warning")
	return c
}

func (c *cluster) command(program string, args ...string) *exec.Cmd {
	c.t.Helper()
	cmd := command(c.t, program, args...)
	cmd.Env = c.env.List()
	return cmd
}

func (c *cluster) kubectl(args ...string) string {
	c.t.Helper()
	return testenv.Output(c.t, c.command("kubectl", append(args, "--warnings-as-errors")...))
}

// get decodes an object such as "service/NAME".
func get[T any](c *cluster, object string) T {
	c.t.Helper()
	var v T
	require.NoError(c.t, json.Unmarshal([]byte(c.kubectl("get", object, "-o", "json")), &v))
	return v
}
