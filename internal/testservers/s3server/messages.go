package s3server

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// AccessDenied returns S3's usual text for a denial.
func AccessDenied() string { return "Access Denied" }

var words = strings.Fields(`
	amber badger birch brook cedar clover coral crane daisy ember falcon fern
	garnet hazel heron ivy juniper lark lemon lotus maple meadow olive otter
	pebble plum quartz raven sage thistle walnut willow`)

// RandomWords returns the text of a denial with four random words in it: noise
// that no rule could tell from meaning.
func RandomWords() string {
	word := func() string { return words[rand.IntN(len(words))] }
	return fmt.Sprintf("Access Denied, says %s %s %s %s", word(), word(), word(), word())
}
