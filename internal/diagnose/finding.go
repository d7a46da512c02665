// Package diagnose names the cause of a loop. It is the one analysis behind
// kubectl churn and statusquotest.
//
// A [Tracker] takes successive versions of many objects and makes a [Report]. All
// text in that is safe to print: it holds no control character and no value of a Secret.
//
// A fix is offered only where package noise, by which the library itself goes,
// says that it works, and in the form that the writer's [Client] can use.
package diagnose

// A Diagnosis is a kind of churn. The values are part of kubectl churn's JSON output.
type Diagnosis string

// The kinds of churn.
const (
	// NoisyMessage is text that says the same in other words, such as an error with a request id.
	NoisyMessage Diagnosis = "noisy-message"
	// RestampedTime is a time that is set to the present on each write.
	RestampedTime Diagnosis = "restamped-time"
	// ReorderedList is a list whose elements only change places.
	ReorderedList Diagnosis = "reordered-list"
	// Counter is a number that keeps moving one way.
	Counter Diagnosis = "counter"
	// FlipFlop is a value that keeps returning to what it was.
	FlipFlop Diagnosis = "flip-flop"
	// GrowingValue is a text or a list that each write makes longer.
	GrowingValue Diagnosis = "growing-value"
	// ManagedFieldsOnly is a new version in which no field has a new value.
	ManagedFieldsOnly Diagnosis = "managed-fields-only"
	// Recreated is an object that is deleted and created again under one name.
	Recreated Diagnosis = "recreated"
	// Heartbeat is a time that is renewed on purpose, at a measured pace.
	Heartbeat Diagnosis = "heartbeat"
	// Progress is a field that follows some work under way, such as a rollout.
	Progress Diagnosis = "progress"
	// Backoff is the time of the last try, where the tries are being spaced out.
	Backoff Diagnosis = "backoff"
	// ChangingValue is a value that fits none of the other patterns, such as a nonce.
	ChangingValue Diagnosis = "changing-value"
)

// IsLoop is false for a field that keeps changing in a healthy controller.
func (d Diagnosis) IsLoop() bool { return d != Heartbeat && d != Progress && d != Backoff }

// A Finding is the diagnosis of one field.
type Finding struct {
	// Path is in the syntax of package fieldpath.
	Path      string    `json:"path"`
	Diagnosis Diagnosis `json:"diagnosis"`
	// Changes is how often the field changed.
	Changes int `json:"changes"`
	// Managers are the field managers that wrote it, sorted by name.
	Managers []string `json:"managers,omitempty"`
	// Rules are the cleanerr rules that mask all that differs in a noisy message.
	Rules []string `json:"rules,omitempty"`
	// Before and After are two successive values, cut short around what differs.
	Before string `json:"before"`
	After  string `json:"after"`
	// Advice says what to do, in any language.
	Advice string `json:"advice"`
	// Fix is a line of Go, or a command, that ends the loop. It is empty where only a
	// change to the controller's logic would, as for a flip-flop, and for what is no loop.
	Fix string `json:"fix,omitempty"`
}
