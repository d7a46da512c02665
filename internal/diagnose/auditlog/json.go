package auditlog

import (
	"bytes"
	"errors"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/util/json"

	"github.com/statusquo/statusquo/internal/noise"
)

// Unmarshal decodes a record or a body. Keys match by case, as in the API server: a tool that
// wraps an Event may add a "User" of its own. The error may quote the text, so it must not be shown.
func Unmarshal(text []byte, into any) error { return json.Unmarshal(text, into) }

// A Timestamp is a time in any usual spelling, since log pipelines rewrite them.
type Timestamp struct{ time.Time }

// UnmarshalJSON implements [encoding/json.Unmarshaler].
func (t *Timestamp) UnmarshalJSON(text []byte) error {
	if string(text) == "null" {
		return nil
	}
	parsed, isTime := noise.ParseTime(string(bytes.Trim(text, `"`)))
	if !isTime {
		return errors.New("not a time")
	}
	t.Time = parsed
	return nil
}

// A Code is a status code, which a log pipeline may have turned into 200.0 or "200".
type Code int

// UnmarshalJSON implements [encoding/json.Unmarshaler].
func (c *Code) UnmarshalJSON(text []byte) error {
	if string(text) == "null" {
		return nil
	}
	number, err := strconv.ParseFloat(string(bytes.Trim(text, `"`)), 64)
	*c = Code(number)
	return err
}
