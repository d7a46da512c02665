package cleanerr

// RuleNames lets the tests check that every rule has golden cases and a row in the manual.
var RuleNames = ruleNames
