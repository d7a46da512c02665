package proxy_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestCommand(t *testing.T) {
	upstream, _ := startStub(t, http.NotFound)
	inPod := []string{"KUBECONFIG=" + upstream, "KUBERNETES_SERVICE_HOST=127.0.0.1", "KUBERNETES_SERVICE_PORT=1"}
	cmd := command(t, inPod, binary, "--", "sh", "-c", `echo "path=$KUBECONFIG host=$KUBERNETES_SERVICE_HOST. $1"; cat - "$KUBECONFIG"; exit 7`, "sh", "--its-flag")
	cmd.Stdin = strings.NewReader("from stdin")
	p := start(t, cmd)
	if status := p.wait(); status != 7 {
		t.Errorf("the exit status is %d, want 7", status)
	}
	wantText(t, p.output.String(), "host=127.0.0.1. --its-flag from stdin", "current-context: statusquo-proxy", "went around the proxy")
	if _, err := os.Stat(filepath.Dir(p.await(`path=(\S+)`))); !os.IsNotExist(err) {
		t.Errorf("the kubeconfig's directory is left behind: %v", err)
	}
}

func TestCommandBypassesAForwardProxy(t *testing.T) {
	upstream, _ := startStub(t, http.NotFound)
	for _, name := range []string{"HTTPS_PROXY", "all_proxy"} {
		variables := []string{"KUBECONFIG=" + upstream, name + "=http://127.0.0.1:1", "no_proxy=.svc"}
		p := start(t, command(t, variables, binary, "--", "sh", "-c", `echo "$NO_PROXY $no_proxy"`))
		wantText(t, p.succeed(), ".svc,127.0.0.1 .svc,127.0.0.1")
	}
}

func TestSignalsReachTheCommand(t *testing.T) {
	upstream, _ := startStub(t, func(http.ResponseWriter, *http.Request) {})
	p := startProxy(t, upstream, "--", "sh", "-c",
		`for s in HUP INT TERM USR1; do trap "echo got $s" $s; done; echo listening; while :; do sleep 0.05; done`)
	p.await("listening")
	for name, signal := range map[string]syscall.Signal{"HUP": syscall.SIGHUP, "INT": syscall.SIGINT, "TERM": syscall.SIGTERM, "USR1": syscall.SIGUSR1} {
		must(t, p.cmd.Process.Signal(signal))
		p.await("got " + name)
	}
	// A controller that has been told to stop still needs the server.
	if resp := p.send(p.request(http.MethodGet, configMaps, nil)); resp.code != http.StatusOK {
		t.Errorf("after SIGTERM a request got %d", resp.code)
	}
	must(t, p.cmd.Process.Signal(syscall.SIGUSR2))
	if status, want := p.wait(), 128+int(syscall.SIGUSR2); status != want {
		t.Errorf("the exit status is %d, want %d", status, want)
	}
}

func TestUsage(t *testing.T) {
	upstream, stub := startStub(t, http.NotFound)
	before, err := os.ReadFile(upstream)
	must(t, err)
	dir := t.TempDir()
	broken := filepath.Join(dir, "broken")
	must(t, os.WriteFile(broken, []byte("clusters: ["), 0o600))
	_, takenPort, _ := strings.Cut(stub.Listener.Addr().String(), ":")
	paths := strings.NewReplacer("UPSTREAM", upstream, "DIR", dir, "PORT", takenPort)

	for args, want := range map[string]struct {
		status int
		text   string
	}{
		"--help":                              {0, "Examples:"},
		"":                                    {2, "give a command after --, or a file for --write-kubeconfig"},
		"--observe false -- true":             {2, `"false" is not a flag`},
		"--obsrve -- true":                    {2, "unknown flag: --obsrve"},
		"--ignore-path spec.size -- true":     {2, `--ignore-path: path "spec.size" is not within status`},
		"--unordered-path status.a[ -- true":  {2, "--unordered-path: "},
		"--never-skip Deployment -- true":     {2, "want a lower-case plural"},
		"--max-stored-mb 0 -- true":           {2, "--max-stored-mb must be more than 0"},
		"--trust-for -1s -- true":             {2, "--trust-for must not be negative"},
		"--share-credentials -- true":         {2, "needs --credentials-dir"},
		"--credentials-dir DIR/broken":        {2, "not a directory"},
		"--request-timeout soon -- true":      {2, "timeout"},
		"--context nowhere -- true":           {2, "nowhere"},
		"--kubeconfig DIR/broken -- true":     {2, "cannot load the proxy's own kubeconfig"},
		"--kubeconfig DIR/missing -- true":    {2, "missing: no such file"},
		"--kubeconfig /dev/null -- true":      {2, "no cluster is configured"},
		"--port PORT -- true":                 {2, "address already in use"},
		"--metrics-address 9090 -- true":      {2, "--metrics-address: "},
		"--write-kubeconfig UPSTREAM":         {2, "the proxy reads its own credentials from that file"},
		"--write-kubeconfig DIR":              {2, "not a regular file"},
		"--write-kubeconfig DIR/missing/file": {2, "cannot write the kubeconfig"},
		"-- DIR/missing":                      {127, "cannot start the command"},
		"-- DIR/broken":                       {126, "permission denied"},
	} {
		t.Run(args, func(t *testing.T) {
			line := []string{binary}
			for _, arg := range strings.Fields(args) {
				line = append(line, paths.Replace(arg))
			}
			p := start(t, command(t, []string{"KUBECONFIG=" + upstream}, line...))
			if status := p.wait(); status != want.status {
				t.Errorf("the exit status is %d, want %d", status, want.status)
			}
			wantText(t, p.output.String(), want.text)
		})
	}
	if after, _ := os.ReadFile(upstream); string(after) != string(before) {
		t.Error("the proxy's own kubeconfig has changed")
	}
}
