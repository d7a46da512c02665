// Package statusquotest holds helpers for the tests of controllers and providers.
//
// [Corpus] checks a provider's own error messages against golden files: these are the same failure, and those are not.
// [AssertSettles] checks that a controller comes to rest.
package statusquotest
