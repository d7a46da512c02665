package main

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"

	"github.com/statusquo/statusquo/internal/diagnose"
	"github.com/statusquo/statusquo/internal/diagnose/auditlog"
	"github.com/statusquo/statusquo/internal/diagnose/recording"
)

// An input is one file of -f. It reads as plain UTF-8.
type input struct {
	io.Reader
	// start is the first text, which shows what sort of file it is.
	start       []byte
	isRecording bool
}

// open opens a file, or standard input for "-".
func open(name string, stdin io.Reader) (io.ReadCloser, error) {
	if name == "-" {
		return io.NopCloser(stdin), nil
	}
	return os.Open(name)
}

func newInput(file io.Reader) (*input, error) {
	unzipped, err := unzip(file)
	if err != nil {
		return nil, err
	}
	text := recording.Text(unzipped)
	var start bytes.Buffer
	isRecording := recording.Starts(io.TeeReader(text, &start))
	return &input{Reader: io.MultiReader(bytes.NewReader(start.Bytes()), text), start: start.Bytes(), isRecording: isRecording}, nil
}

// unzip undoes gzip, if r has it. Firehose may compress what CloudWatch has compressed already.
func unzip(r io.Reader) (io.Reader, error) {
	const (
		magic     = "\x1f\x8b"
		maxLayers = 2
	)
	for range maxLayers {
		buffered := bufio.NewReader(r)
		// A failure to read shows again later.
		if start, _ := buffered.Peek(len(magic)); string(start) != magic {
			return buffered, nil
		}
		var err error
		if r, err = gzip.NewReader(buffered); err != nil {
			return nil, err
		}
	}
	return r, nil
}

// unreadableForms are exports that hold no audit Event in JSON, each known by its start.
var unreadableForms = []struct {
	start *regexp.Regexp
	cause string
}{
	{regexp.MustCompile(`^(PK\x03\x04|BZh\d|PAR1|.7zXZ|\(./.)`), "this is an archive, or is compressed with something other than gzip; unpack it"},
	{regexp.MustCompile(`\x00`), "this is binary, or UTF-16 without a byte order mark; save it as UTF-8"},
	{regexp.MustCompile(`"H4sI`), "the records are gzipped and then in base64, as Kinesis gives them; pass them through base64 -d"},
	{regexp.MustCompile(`(?m)^(insertId|protoPayload):`), "this is Cloud Logging's YAML; add --format=json to gcloud logging read"},
	{regexp.MustCompile(`^.*\bprotoPayload\.\w`), "this is Cloud Logging's CSV; download the entries as JSON"},
	{regexp.MustCompile(`^[^{\n]*\bAuditId\b`), "this is a table of Log Analytics as text; export it as JSON, as az monitor log-analytics query does"},
	{regexp.MustCompile(`^"?@timestamp|"@(ptr|timestamp)"`), "no result holds a whole audit Event; ask for the field @message, and filter for the kube-apiserver-audit streams"},
	{regexp.MustCompile(`"(logStreamName|logEvents|searchedLogStreams)"|"events": ?\[`), "no record holds an audit Event; read the log streams that start with kube-apiserver-audit"},
	{regexp.MustCompile(`"protoPayload"`), `no entry is from a Kubernetes API server; filter for protoPayload.serviceName="k8s.io"`},
	{regexp.MustCompile(`"operationName"|"PrimaryResult"`), "no record holds a whole audit Event; export the category kube-audit or kube-audit-admin, with all columns"},
}

// whyUnreadable names the cause for a file that is no recording, and in which no audit Event was found.
func (in *input) whyUnreadable(result auditlog.Result) error {
	if result.EndsEarly {
		return errors.New("the compressed data is cut off before its first record")
	}
	if result.Damaged > 0 && auditlog.MayHoldRecord(in.start) {
		return fmt.Errorf("line %d: this audit record is cut off or malformed, and so are all others", result.FirstDamaged)
	}
	for _, form := range unreadableForms {
		if form.start.Match(in.start) {
			return errors.New(form.cause)
		}
	}
	// It may be a recording whose first object is damaged.
	if err := recording.Read(bytes.NewReader(in.start), func(diagnose.Version) {}, func(string) {}); err != nil {
		return err
	}
	return errors.New("the file holds no audit Event, and does not start with a Kubernetes object")
}
