package main

import (
	"encoding/csv"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var exportsDir = flag.String("exports", "", "also save each form of the audit log in this `directory`")

type object = map[string]any

func compact(v any) string {
	text, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return string(text)
}

func indented(v any) string {
	text, err := json.MarshalIndent(v, "", "    ")
	if err != nil {
		panic(err)
	}
	return string(text) + "\n"
}

func parsed(line string) (event object) {
	if err := json.Unmarshal([]byte(line), &event); err != nil {
		panic(err)
	}
	return event
}

func each[T any](lines []string, convert func(line string) T) []T {
	var records []T
	for _, line := range lines {
		records = append(records, convert(line))
	}
	return records
}

func joined(lines []string, convert func(line string) string) string {
	return strings.Join(each(lines, convert), "\n") + "\n"
}

const (
	logStream = "kube-apiserver-audit-0f3c"
	logTime   = "2026-12-26T12:29:33.000Z"
)

func cloudWatchEvent(line string) object {
	return object{"logStreamName": logStream, "timestamp": 1798288173000, "message": line, "ingestionTime": 1798288174000, "eventId": "4010"}
}

func aksRecord(line string) object {
	return object{
		"category": "kube-audit", "operationName": "Microsoft.ContainerService/managedClusters/diagnosticLogs/Read", "time": logTime,
		"properties": object{"log": line + "\n", "stream": "stdout", "pod": "kube-apiserver-0"},
	}
}

// logAnalyticsRow has the columns of AKSAudit. A query returns its dynamic ones as strings.
func logAnalyticsRow(line string) object {
	event := parsed(line)
	row := object{"Type": "AKSAudit", "TimeGenerated": logTime}
	for column, field := range map[string]string{
		"Annotations": "annotations", "AuditId": "auditID", "Level": "level", "ObjectRef": "objectRef", "RequestObject": "requestObject",
		"RequestReceivedTime": "requestReceivedTimestamp", "RequestUri": "requestURI", "ResponseObject": "responseObject",
		"ResponseStatus": "responseStatus", "SourceIps": "sourceIPs", "Stage": "stage", "StageReceivedTime": "stageTimestamp",
		"User": "user", "UserAgent": "userAgent", "Verb": "verb",
	} {
		row[column] = event[field]
	}
	return row
}

// withStringCells returns a row whose cells are all strings, or else empty.
func withStringCells(row object, empty any) object {
	for column, cell := range row {
		switch cell.(type) {
		case nil:
			row[column] = empty
		case string:
		default:
			row[column] = compact(cell)
		}
	}
	return row
}

// gkeEntry is a LogEntry of Cloud Logging.
func gkeEntry(line string) object {
	event := parsed(line)
	ref := event["objectRef"].(object)
	group, _ := ref["apiGroup"].(string)
	if group == "" {
		group = "core"
	}
	resourceName := fmt.Sprintf("%s/%s/namespaces/%s/%s", group, ref["apiVersion"], ref["namespace"], ref["resource"])
	for _, part := range []any{ref["name"], ref["subresource"]} {
		if part != nil {
			resourceName += fmt.Sprint("/", part)
		}
	}
	payload := object{
		"@type": "type.googleapis.com/google.cloud.audit.AuditLog", "serviceName": "k8s.io",
		"methodName":         fmt.Sprintf("io.k8s.%s.%s.%s.%s", group, ref["apiVersion"], ref["resource"], event["verb"]),
		"resourceName":       resourceName,
		"authenticationInfo": object{"principalEmail": event["user"].(object)["username"]},
		"requestMetadata":    object{"callerIp": "127.0.0.1", "callerSuppliedUserAgent": event["userAgent"]},
	}
	if status, ok := event["responseStatus"].(object); ok {
		payload["status"] = map[any]object{409.0: {"code": 10}, 422.0: {"code": 3}}[status["code"]]
	}
	for name, field := range map[string]string{"request": "requestObject", "response": "responseObject"} {
		if body, ok := event[field].(object); ok {
			body["@type"] = "core.k8s.io/v1.Object"
			payload[name] = body
		}
	}
	return object{
		"insertId": event["auditID"], "timestamp": event["stageTimestamp"], "protoPayload": payload, "resource": object{"type": "k8s_cluster"},
		"operation": object{"id": event["auditID"], "producer": "k8s.io", "first": true, "last": event["stage"] == "ResponseComplete"},
	}
}

// exports returns one log in the forms in which tools hand it out.
func exports(t *testing.T, lines []string) map[string]string {
	same := func(line string) string { return line }
	newestFirst := slices.Clone(lines)
	slices.Reverse(newestFirst)
	shuffled := slices.Concat(lines, lines[10:30])
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(shuffled), func(i, j int) { shuffled[i], shuffled[j] = shuffled[j], shuffled[i] })
	var servers [2][]string
	for i, line := range lines {
		servers[i/2%2] = append(servers[i/2%2], line)
	}

	firehose := gzipped(t, `{"messageType":"CONTROL_MESSAGE","logEvents":[{"id":"","timestamp":1,"message":"health check"}]}`)
	var batches string
	for batch := range slices.Chunk(lines, 7) {
		firehose += gzipped(t, compact(object{"messageType": "DATA_MESSAGE", "logStream": logStream, "logEvents": each(batch, cloudWatchEvent)}))
		batches += compact(object{"kind": "EventList", "apiVersion": "audit.k8s.io/v1", "metadata": object{}, "items": each(batch, func(line string) object {
			item := parsed(line)
			delete(item, "kind")
			delete(item, "apiVersion")
			return item
		})}) + "\n"
	}

	var table strings.Builder
	err := csv.NewWriter(&table).WriteAll(append([][]string{{"@timestamp", "@message"}}, each(newestFirst, func(line string) []string { return []string{logTime, line} })...))
	if err != nil {
		t.Fatal(err)
	}
	columns := slices.Sorted(maps.Keys(logAnalyticsRow(lines[0])))

	return map[string]string{
		"newest-first.log":       joined(newestFirst, same),
		"shuffled.log":           joined(shuffled, same),
		"two-servers.log":        joined(slices.Concat(servers[0], servers[1]), same),
		"jq.json":                joined(lines, func(line string) string { return indented(parsed(line)) }),
		"node-logs.log":          joined(lines, func(line string) string { return "master-0 " + line }),
		"labelled.jsonl":         joined(lines, func(line string) string { return compact(object{"kind": "audit", "line": line}) }),
		"string-cells.jsonl":     joined(lines, func(line string) string { return compact(withStringCells(parsed(line), nil)) }),
		"webhook.jsonl":          batches,
		"filter-log-events.json": indented(object{"events": each(lines, cloudWatchEvent), "searchedLogStreams": []any{}}),
		"filter-log-events.txt": joined(lines, func(line string) string {
			return "EVENTS\t4010\t1798288174000\t" + logStream + "\t" + line + "\t1798288173000"
		}),
		"insights.json": indented(object{"status": "Complete", "results": each(newestFirst, func(line string) []object {
			return []object{{"field": "@timestamp", "value": logTime}, {"field": "@message", "value": line}, {"field": "@ptr", "value": "CmAK"}}
		})}),
		"insights-console.json": indented(each(newestFirst, func(line string) object { return object{"@timestamp": logTime, "@message": parsed(line)} })),
		"insights-console.csv":  table.String(),
		"s3-export.gz":          gzipped(t, joined(shuffled, func(line string) string { return logTime + " " + line })),
		"firehose":              firehose,
		"firehose.gz":           gzipped(t, firehose),
		"aks-blob.jsonl":        joined(lines, func(line string) string { return compact(aksRecord(line)) }),
		"aks-event-hub.json":    compact(object{"records": each(lines, aksRecord)}),
		"aksaudit-export.jsonl": joined(lines, func(line string) string { return compact(logAnalyticsRow(line)) }),
		"aksaudit-az.json":      indented(each(newestFirst, func(line string) object { return withStringCells(logAnalyticsRow(line), "None") })),
		"aksaudit-api.json": indented(object{"tables": []object{{
			"name":    "PrimaryResult",
			"columns": each(columns, func(name string) object { return object{"name": name, "type": "string"} }),
			"rows": each(lines, func(line string) []any {
				row := withStringCells(logAnalyticsRow(line), nil)
				return each(columns, func(name string) any { return row[name] })
			}),
		}}}),
		"gke-gcloud.json": indented(each(newestFirst, gkeEntry)),
		"gke-sink.jsonl":  joined(lines, func(line string) string { return compact(gkeEntry(line)) }),
	}
}

func reportOn(t *testing.T, text string) result {
	t.Helper()
	return runWith(t.Context(), text, "-f", "-", "-o", "json")
}

func TestEveryExportOfALogGivesItsReport(t *testing.T) {
	whole := readFile(t, auditLog)
	want := reportOn(t, whole)
	want.want(t, exitOK, "noisy-message", "changing-value")
	// GKE does not log a request's query, so nothing marks a dry run.
	wantOfGKE := reportOn(t, strings.ReplaceAll(whole, "dryRun=All", ""))

	for name, text := range exports(t, strings.Split(strings.TrimSpace(whole), "\n")) {
		t.Run(name, func(t *testing.T) {
			if *exportsDir != "" {
				if err := os.WriteFile(filepath.Join(*exportsDir, name), []byte(text), 0o600); err != nil {
					t.Fatal(err)
				}
			}
			want := want
			if strings.HasPrefix(name, "gke") {
				want = wantOfGKE
			}
			got := reportOn(t, text)
			if diff := cmp.Diff(want.out, got.out); diff != "" {
				t.Errorf("%s(-plain +exported):\n%s", got.err, diff)
			}
		})
	}
}

func TestWhatAVendorLeavesOutCostsNothingElse(t *testing.T) {
	lines := strings.Split(strings.TrimSpace(readFile(t, auditLog)), "\n")
	i := slices.IndexFunc(lines, func(line string) bool { return strings.Contains(line, `"code":409`) })
	without := slices.Delete(slices.Clone(lines), i, i+1)
	counts := func(r result) any { return parsed(r.out)["audit"] }
	want := counts(reportOn(t, strings.Join(without, "\n")))

	cut := slices.Clone(lines)
	cut[i] = cut[i][:len(cut[i])/2]
	for name, text := range map[string]string{
		"Plain": strings.Join(cut, "\n"),
		"EKS":   indented(object{"events": each(cut, cloudWatchEvent)}),
		"AKS":   joined(cut, func(line string) string { return compact(aksRecord(line)) }),
	} {
		got := reportOn(t, text)
		got.want(t, exitOK, "cut off or malformed were left out: 1,")
		if diff := cmp.Diff(want, counts(got)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}

	row := logAnalyticsRow(lines[i])
	row["RequestObject"] = "skipped-too-big-size-object"
	entry := gkeEntry(lines[i])
	entry["labels"] = object{"audit.k8s.io/truncated": "true"}
	for _, record := range []object{row, entry} {
		reportOn(t, compact(record)).want(t, exitOK, `"conflicts": 1`, "too large for the log are counted, but what they changed may be unknown: 1.")
	}
}

func TestAnUnreadableExportGetsItsCause(t *testing.T) {
	for text, want := range map[string]string{
		"PK\x03\x04hunter":                   "unpack it",
		"{\x00\"\x00k\x00":                   "without a byte order mark",
		`{"Records":[{"Data":"H4sIAAAA"}]}`:  "base64 -d",
		"---\ninsertId: a\nprotoPayload:\n":  "--format=json",
		"insertId,protoPayload.methodName\n": "download the entries as JSON",
		"Level,AuditId,Stage\nx,hunter,y\n":  "export it as JSON",
		`{"events": []}`:                     "kube-apiserver-audit",
		`{"results":[[{"field":"auditID","value":"a"},{"field":"@ptr","value":"b"}]]}`: "the field @message",
		`[{"protoPayload":{"serviceName":"container.googleapis.com"}}]`:                "serviceName",
		compact(aksRecord("I1231 hunter")):                                             "category kube-audit",
		"apiVersion: audit.k8s.io/v1\nkind: Event\nauditID: a\n":                       "pass the log as JSON",
		`{"kind":"Event","apiVersion":"audit.k8s.io/v1","auditID":"hun`:                "cut off",
		"": "holds no object",
	} {
		got := reportOn(t, text)
		if got.want(t, exitTrouble, want); strings.Contains(got.err, "hunter") {
			t.Errorf("the error quotes the file: %s", got.err)
		}
	}
}
