package diagnose

import "regexp"

// A Client is a sort of writer. It decides which advice a writer can follow.
type Client int

// The sorts of writer.
const (
	// Unknown is a writer of which only a field manager's name is known, and that says nothing.
	Unknown Client = iota
	// ControllerRuntime is a Go program with a manager.
	ControllerRuntime
	// ClientGo is any other Go program. It may yet have a manager.
	ClientGo
	// NotGo is a program that cannot import this module.
	NotGo
	Kubernetes
	Kubectl
	Helm
)

// knownClients holds the names that give a writer away. They match a user agent, and also the
// field manager that the server makes of one: its start, up to the slash.
var knownClients = []struct {
	name   *regexp.Regexp
	client Client
}{
	// Some distributions build all of Kubernetes into one binary.
	{regexp.MustCompile(`^(kube-(apiserver|controller-manager|scheduler|proxy)|kubelet|k3s|kubelite|hyperkube)(/|$)`), Kubernetes},
	{regexp.MustCompile(`^kubectl([-./]|$)`), Kubectl},
	{regexp.MustCompile(`^[Hh]elm(/|$)`), Helm},
	// client-go starts with the name of the binary. Kubebuilder calls that "manager".
	{regexp.MustCompile(`^(manager(/|$)|provider([-/]|$)|crossplane)|controller-runtime`), ControllerRuntime},
	// The first two are Go programs, but their users write playbooks and charts.
	{regexp.MustCompile(`(?i)^(ansible-operator|helm-operator|kopf|kr8s|openapi-generator|swagger-codegen|python|okhttp|vert\.x|java|` +
		`java-http-client|kubernetes java client|node|node-fetch|undici|ruby|curl|python-requests|fabric8-kubernetes-client)(/|$)`), NotGo},
}

var goAgent = regexp.MustCompile(`\((linux|darwin|windows)/\w+\)|^Go-http-client/`)

// ClientOf returns the sort of writer that sends a user agent. It is never [Unknown].
func ClientOf(userAgent string) Client {
	if client := clientNamed(userAgent); client != Unknown {
		return client
	}
	if goAgent.MatchString(userAgent) {
		return ClientGo
	}
	return NotGo
}

// clientNamed returns the sort of writer that has a field manager's name.
func clientNamed(name string) Client {
	for _, known := range knownClients {
		if known.name.MatchString(name) {
			return known.client
		}
	}
	return Unknown
}

// TakesAdvice is false for Kubernetes itself, which its users cannot change.
func (c Client) TakesAdvice() bool { return c != Kubernetes }

// mayHaveManager reports whether a fix may count on the brake, which needs a manager.
func (c Client) mayHaveManager() bool { return c == ControllerRuntime || c == Unknown }
