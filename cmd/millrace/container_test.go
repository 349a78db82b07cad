package main

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/millrace/millrace/internal/broker"
	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/kafkatest"
)

func TestTheToolRunsOnVariablesAloneAndSaysWhichItUsed(t *testing.T) {
	export(t, "MILLRACE_SERVICE=cards MILLRACE_DATABASE_URL=postgres://app:hunter2@127.0.0.1:1/app MILLRACE_FORWARDER_LEESE=3s")
	result := invoke(t.Context(), "config")
	require.Zero(t, result.code, result.stderr)
	require.Contains(t, result.stdout, "# From the environment: MILLRACE_SERVICE, MILLRACE_DATABASE_URL\nservice: cards\n")
	require.Contains(t, result.stderr, "did you mean MILLRACE_FORWARDER_LEASE?")
	require.NotContains(t, result.stdout+result.stderr, "hunter2")
	require.Equal(t, invoke(t.Context(), "migrate", "--print", "--dialect", "postgres").stdout, invoke(t.Context(), "migrate", "--print").stdout)
	require.Equal(t, exitUsage, invoke(t.Context(), "config", "--config=").code)

	t.Setenv("MILLRACE_INBOX_ATTEMPTS", "many")
	newSite(t, dbtest.SQLite(t), "").fails(exitUsage, "MILLRACE_INBOX_ATTEMPTS: inbox.attempts: must be", "config")
}

type probe struct {
	HTTPGet struct{ Path, Port string } `yaml:"httpGet"`
}

type container struct {
	Args  []string
	Env   []struct{ Name, Value string }
	Ports []struct {
		Name   string
		Number int `yaml:"containerPort"`
	}
	Liveness  probe `yaml:"livenessProbe"`
	Readiness probe `yaml:"readinessProbe"`
}

func TestTheManifestsCommandsRunOnItsVariablesAndAnswerItsProbes(t *testing.T) {
	var manifest struct {
		Spec struct {
			Template struct {
				Spec struct {
					Init       []container `yaml:"initContainers"`
					Containers []container
				}
			}
		}
	}
	require.NoError(t, yaml.Unmarshal([]byte(readFile(t, "../../config/kubernetes.yaml")), &manifest))
	migrate, forward := manifest.Spec.Template.Spec.Init[0], manifest.Spec.Template.Spec.Containers[0]
	require.Equal(t, forward.Env, migrate.Env)
	for _, variable := range forward.Env {
		t.Setenv(variable.Name, variable.Value)
	}
	t.Setenv("MILLRACE_DATABASE_URL", dbtest.SQLite(t)+"\n") // the secret
	cfg, variables, err := config.LoadWithEnv("")
	require.NoError(t, err)
	require.Len(t, variables.Used, len(forward.Env))
	require.Equal(t, ":"+strconv.Itoa(forward.Ports[0].Number), cfg.Admin.Listen, "the kubelet calls the pod's own address")

	export(t, "MILLRACE_ADMIN_LISTEN=127.0.0.1:0 MILLRACE_KAFKA_BROKERS="+kafkatest.Fake(t, broker.Options{}).Addrs()[0])
	require.Zero(t, invoke(t.Context(), migrate.Args...).code)
	pod := inBackground(t, forward.Args...)
	url := pod.await(`"url":"([^"]+)"`)
	for _, p := range []probe{forward.Liveness, forward.Readiness} {
		require.Equal(t, forward.Ports[0].Name, p.HTTPGet.Port)
		require.NotEmpty(t, p.HTTPGet.Path)
		response, err := http.Get(url + p.HTTPGet.Path)
		require.NoError(t, err)
		require.NoError(t, response.Body.Close())
		require.Equal(t, http.StatusOK, response.StatusCode, p.HTTPGet.Path)
	}
	require.Zero(t, pod.stop())
}

func TestTheDockerfilesBuildCommandFindsAllItNeedsInItsContext(t *testing.T) {
	t.Parallel()
	dockerfile, dir := readFile(t, "../../Dockerfile"), t.TempDir()
	for _, kept := range regexp.MustCompile(`(?m)^!(\S+)`).FindAllStringSubmatch(readFile(t, "../../.dockerignore"), -1) {
		paths, err := filepath.Glob("../../" + kept[1])
		require.NoError(t, err)
		for _, path := range paths {
			if to := filepath.Join(dir, strings.TrimPrefix(path, "../../")); filepath.Ext(path) == "" {
				require.NoError(t, os.CopyFS(to, os.DirFS(path)))
			} else {
				require.NoError(t, os.WriteFile(to, []byte(readFile(t, path)), 0o600))
			}
		}
	}
	command := regexp.MustCompile(`(?m)^RUN (CGO_ENABLED=0) go build (.*-o (\S+) .*)`).FindStringSubmatch(dockerfile)
	require.NotNil(t, command)
	// With -n, Go resolves every package and embedded file, and compiles nothing.
	build := exec.Command("go", append([]string{"build", "-n"}, strings.Fields(command[2])...)...)
	build.Dir, build.Env = dir, append(os.Environ(), command[1])
	var plan strings.Builder
	build.Stderr = &plan
	require.NoError(t, build.Run(), "%.2000s", plan.String())
	require.Contains(t, dockerfile, "COPY --from=build "+command[3]+" ")
	require.Contains(t, dockerfile, "FROM golang:"+regexp.MustCompile(`toolchain go(\S+)`).FindStringSubmatch(readFile(t, "../../go.mod"))[1]+" ")
}
