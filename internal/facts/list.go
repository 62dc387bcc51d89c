package facts

import (
	"fmt"
	"strings"
)

// listLimit keeps a message short enough to read in a condition or an event.
const listLimit = 8

// List joins the first few items for a message, and counts the rest.
func List(items []string) string {
	if len(items) <= listLimit {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:listLimit], ", "), len(items)-listLimit)
}
