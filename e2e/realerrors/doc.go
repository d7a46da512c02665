// Package realerrors checks cleanerr against the errors of real libraries, which fail here against local servers.
// Each test makes one cause fail several times, and a second cause that must not be mistaken for it.
package realerrors
