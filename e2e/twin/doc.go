// Package twin tests that a wrapped controller cannot be told from an unwrapped one.
//
// It plays the same random steps on two objects on a kube-apiserver. One is written through
// statusquo, and its twin is not. After each step, both callers must have got the same error and
// the same object, and the server must store the same for both, managedFields' owners included.
//
// Two differences are allowed, because the library documents them:
//   - A skip cannot see a foreign write that the watch has yet to deliver. Such a step counts as
//     if it had come just before the foreign write, and is left out on the unwrapped twin.
//   - Noise is stored late. While a controller writes noise, the stored objects are compared
//     without it. Once the controller is quiet, they must become the same in full. So such a
//     controller always says what it wants at a place where a value may be deferred: no
//     MergeFrom patch omits a deferred field.
//
// Now and then the server makes a new version with nothing new in it. If only one twin gets
// that, as when a skip spares it the other, the round ends early. No step applies empty
// data to a Secret, because the server does not treat that the same way twice.
//
// A failure prints the fewest steps that still show it. The flags -steps, -seed and -round
// choose what is played, and `make model` plays 100,000 steps.
package twin
