//go:build deploy

package deploy

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/queue/run"
	"delibera/test/rig/apptest"
	"delibera/test/rig/debatetest"
	"delibera/test/rig/llmtest"
	"delibera/test/rig/storetest"
	"delibera/test/rig/testenv"
)

const caRoots = "/etc/ssl/certs/ca-certificates.crt"

func TestImagesBuildAndRunADebate(t *testing.T) {
	t.Parallel()
	b := newBuilder(t)
	apiImage, workerImage := b.build("api"), b.build("worker")

	// Replicas that each embedded a Redis would each see different debates.
	alone := start(t, apiImage.command(testenv.Env{"DELIBERA_HTTP_ADDR": testenv.FreeAddr(t)}))
	require.Error(t, alone.Wait())
	assert.Contains(t, alone.Logs.String(), "DELIBERA_REDIS_URL: it is required")

	addr := testenv.FreeAddr(t)
	env := testenv.Env{
		"DELIBERA_HTTP_ADDR":    addr,
		"DELIBERA_REDIS_URL":    storetest.Redis(t).URL,
		"DELIBERA_PROVIDER_URL": llmtest.NewServer(t, debatetest.Agree).URL,
	}
	worker := start(t, workerImage.command(env))
	start(t, apiImage.command(env)).AwaitOK("http://" + addr + "/api/v1/ready")
	worker.Await("worker started")

	client := apptest.NewClient(t, "http://"+addr)
	d := client.Await(client.Create(`{"question": "Tabs or spaces?"}`).DebateID)
	assert.Equal(t, run.Completed, d.Status, d.ErrorMessage)
}

// A builder is buildah with a store of its own. It pulls nothing.
type builder struct {
	t   *testing.T
	dir string
}

func newBuilder(t *testing.T) builder {
	t.Helper()
	testenv.Program(t, "buildah")
	if os.Geteuid() != 0 && os.Getenv("CI") != "true" {
		t.Skip("running an image as another user needs root")
	}
	return builder{t: t, dir: t.TempDir()}
}

func (b builder) command(args ...string) *exec.Cmd {
	b.t.Helper()
	store := []string{"--root", filepath.Join(b.dir, "root"), "--runroot", filepath.Join(b.dir, "run"), "--storage-driver", "vfs"}
	cmd := command(b.t, "buildah", append(store, args...)...)
	// Chroot isolation needs no container runtime.
	cmd.Env = append(os.Environ(), "BUILDAH_ISOLATION=chroot", "TMPDIR="+b.dir)
	return cmd
}

func (b builder) run(args ...string) string {
	b.t.Helper()
	return testenv.Output(b.t, b.command(args...))
}

var (
	buildStage  = regexp.MustCompile(`(?m)^FROM (\S+) AS build$`)
	libraryPath = regexp.MustCompile(`/\S+`)
)

// standIn makes what the Dockerfile needs of the golang image, under its tag:
// a shell and the CA roots. It returns the flags that mount the host's Go and
// its caches, with which only what the host has not compiled is compiled.
func (b builder) standIn(tag string) (mounts []string) {
	b.t.Helper()
	assert.Contains(b.t, testenv.ReadFile(b.t, "../go.mod"), "\ngo "+strings.TrimPrefix(tag, "golang:")+".")
	base := b.run("from", "scratch")
	root := b.run("mount", base)
	libraries := libraryPath.FindAllString(testenv.Output(b.t, command(b.t, "ldd", "/bin/sh")), -1)
	testenv.Output(b.t, command(b.t, "cp", slices.Concat([]string{"--parents", "--dereference", "/bin/sh", caRoots}, libraries, []string{root})...))
	require.NoError(b.t, os.Mkdir(filepath.Join(root, "tmp"), 0o777))

	config := []string{"config", "--env", "GOPROXY=off", "--env", "GOTOOLCHAIN=local", "--env", "PATH=/bin:/host/GOROOT/bin"}
	for _, name := range []string{"GOROOT", "GOMODCACHE", "GOCACHE"} {
		config = append(config, "--env", name+"=/host/"+name)
		mounts = append(mounts, "--volume", testenv.Output(b.t, command(b.t, "go", "env", name))+":/host/"+name)
	}
	b.run(append(config, base)...)
	b.run("commit", "--rm", base, tag)
	return mounts
}

type image struct {
	builder    builder
	container  string
	entrypoint []string
}

func (b builder) build(server string) image {
	b.t.Helper()
	dockerfile := "Dockerfile." + server
	stage := buildStage.FindStringSubmatch(testenv.ReadFile(b.t, "../"+dockerfile))
	require.NotNil(b.t, stage)
	b.run(slices.Concat([]string{"build", "--pull-never", "--format", "docker", "-f", dockerfile, "-t", server}, b.standIn(stage[1]), []string{"."})...)

	var inspected struct {
		Docker struct {
			Config struct {
				User            string
				Env, Entrypoint []string
			}
		}
	}
	require.NoError(b.t, json.Unmarshal([]byte(b.run("inspect", "--type", "image", server)), &inspected))
	config := inspected.Docker.Config
	assert.Regexp(b.t, `^[1-9]\d*:[1-9]\d*$`, config.User)
	settings := slices.DeleteFunc(config.Env, func(v string) bool { return strings.HasPrefix(v, "PATH=") })
	assert.ElementsMatch(b.t, imageEnv(b.t, server).List(), settings)

	container := b.run("from", "--pull-never", server)
	assert.FileExists(b.t, filepath.Join(b.run("mount", container), caRoots))
	return image{builder: b, container: container, entrypoint: config.Entrypoint}
}

// command runs the image's entrypoint as the image's user, on the host's network.
func (i image) command(env testenv.Env) *exec.Cmd {
	args := []string{"run"}
	for _, v := range env.List() {
		args = append(args, "--env", v)
	}
	return i.builder.command(slices.Concat(args, []string{i.container, "--"}, i.entrypoint)...)
}
