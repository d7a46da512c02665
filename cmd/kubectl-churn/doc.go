// Command kubectl-churn finds objects that change over and over, and names the
// field, the writer and the fix. On the PATH, it is the plugin kubectl churn.
// Run it with --help for the flags, and see docs/churn.md for a guide.
//
// # Watches and recordings
//
// A field churns once it has changed three times. To bound memory, only the busiest objects
// are diagnosed, and none that keep being created under new names. Writers are known from
// managedFields, so two programs under one name look like one.
//
// Ctrl-C prints the report so far. The exit status is 2 if a watch was down at the end.
// A recording may be JSON or YAML, but in YAML a last object that is cut off can pass for
// a whole one.
//
// # Audit logs
//
// The plugin reads the API server's own files, the webhook backend's EventList, the output
// of oc adm node-logs and of gcloud logging read, EKS's Insights results, S3 exports and
// Firehose, and AKS's Log Analytics, storage blobs and Event Hubs.
//
//   - Each entry of the report is one client, one verb and one resource. Reads, access
//     reviews and execs are left out. GKE does not mark dry runs, so there they count.
//   - Leases and heartbeats are listed apart, unless a client writes one over 30 times
//     a minute, or a Lease over 120 times.
//   - A rate is an average over the whole log, less any gap of over an hour.
//   - A record that is cut off or over 16 MiB, and a body that the vendor has dropped,
//     are counted in a warning.
//   - A large log is sorted in private files in TMPDIR. They hold its bodies, take up to
//     its unzipped size, and are removed at the end.
//   - The flag --fail-above also counts a client's requests for one object, from three on,
//     unless they made a change. The level Metadata shows no changes, so there a rollout counts.
//
// # JSON output
//
// Later releases may add fields and diagnoses to the output of -o json. The wording of
// advice, fix and warnings may change, so do not parse it. The top level has these fields:
//
//	seconds       the time observed; absent if it is unknown
//	loops         groups of objects that are in a loop, the busiest first
//	heartbeats    groups with the diagnosis heartbeat
//	progress      groups with the diagnosis progress
//	retries       groups with the diagnosis backoff
//	otherChanged  how many objects changed without churning
//	warnings      sentences on what the report may lack
//	watched       the kinds, namespace and selector of a watch or a recording
//	audit         for an audit log: the counts, hasBodies, writers and heartbeats
//
// The lists are complete, where the text shows five objects, six findings and twenty writers.
//
// A group has apiGroup, kind, objects and findings. Each of its objects has namespace, name,
// changes and perMinute. A finding has path, diagnosis, changes, managers, rules, before,
// after, advice and fix.
//
// A writer, in audit.writers or audit.heartbeats, has the counts, user, impersonatedUser,
// userAgent, verb, dryRun, apiGroup, resource, subresource, errorCodes, objectCount, objects,
// advice and fix. Its objects are the busiest hundred, each with the counts, namespace and name.
//
// The counts are requests, perMinute, changed, unchanged, noise, conflicts, errors and absent.
// The last is the number of errors that found nothing to delete. A request whose effect the
// log does not show counts only in requests.
//
// These are left out when they are empty or unknown: namespace, selector, perMinute, managers,
// rules, fix, impersonatedUser, dryRun, subresource, errorCodes, absent and a writer's advice.
package main
