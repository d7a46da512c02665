package auditlog

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
)

// eventFields gives an Event's name for each column of the tables AKSAudit,
// AKSAuditAdmin and ArcK8sAudit that is read here.
var eventFields = map[string]string{
	"Annotations":         "annotations",
	"AuditId":             "auditID",
	"ObjectRef":           "objectRef",
	"RequestObject":       "requestObject",
	"RequestReceivedTime": "requestReceivedTimestamp",
	"RequestUri":          "requestURI",
	"ResponseObject":      "responseObject",
	"ResponseStatus":      "responseStatus",
	"Stage":               "stage",
	"StageReceivedTime":   "stageTimestamp",
	"User":                "user",
	"UserAgent":           "userAgent",
	"Verb":                "verb",
}

// decodeCells decodes a row that is an object, as az prints it.
func decodeCells(record []byte) (*Event, error) {
	var cells map[string]json.RawMessage
	if err := Unmarshal(record, &cells); err != nil {
		return nil, err
	}
	return eventOfCells(cells)
}

func eventOfCells(cells map[string]json.RawMessage) (*Event, error) {
	fields := map[string]json.RawMessage{}
	for column, cell := range cells {
		if value := valueOfCell(cell); value != nil {
			fields[cmp.Or(eventFields[column], column)] = value
		}
	}
	record, err := json.Marshal(fields)
	if err != nil {
		return nil, err
	}
	return unmarshalEvent(record)
}

// valueOfCell returns a cell's JSON, or nil if it is empty. A query's result holds
// objects as strings of JSON, and az prints an empty cell as None.
func valueOfCell(cell json.RawMessage) json.RawMessage {
	var text string
	if Unmarshal(cell, &text) != nil {
		return cell
	}
	switch inner := []byte(text); {
	case text == "" || text == "None":
		return nil
	case isStructured(inner) && json.Valid(inner):
		return inner
	default:
		return cell
	}
}

// A column is one of a table in the query API's response, whose rows are arrays.
type column struct {
	Name string `json:"name"`
}

// rowDecoder returns the decoder for the rows of a table, or nil if they are no
// audit Events. head is the table's JSON, up to the colon after "rows".
func rowDecoder(head []byte) decoder {
	var table struct {
		Columns []column `json:"columns"`
	}
	closed := slices.Concat(head, []byte("[]}"))
	if Unmarshal(closed, &table) != nil || !slices.Contains(table.Columns, column{Name: "AuditId"}) {
		return nil
	}
	return func(record []byte) (*Event, error) {
		var row []json.RawMessage
		if err := Unmarshal(record, &row); err != nil {
			return nil, err
		}
		if len(row) != len(table.Columns) {
			return nil, errors.New("the row does not fit the table's columns")
		}
		cells := map[string]json.RawMessage{}
		for i, c := range table.Columns {
			cells[c.Name] = row[i]
		}
		return eventOfCells(cells)
	}
}
