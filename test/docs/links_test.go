// Package docs checks that the manual hangs together.
package docs

import (
	"cmp"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const readme = "README.md"

func repository() fs.FS { return os.DirFS("../..") }

func manual(t *testing.T) []string {
	t.Helper()
	pages, err := fs.Glob(repository(), "docs/*.md")
	if err != nil || len(pages) == 0 {
		t.Fatalf("found the pages %v, with error %v", pages, err)
	}
	return pages
}

// matches returns the pattern's first group, for each match outside code blocks.
func matches(t *testing.T, page, pattern string) (found []string) {
	t.Helper()
	text, err := fs.ReadFile(repository(), page)
	if err != nil {
		t.Fatal(err)
	}
	prose := regexp.MustCompile("(?s)```.*?```").ReplaceAllString(string(text), "")
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(prose, -1) {
		found = append(found, match[1])
	}
	return found
}

func links(t *testing.T, page string) []string {
	t.Helper()
	return slices.DeleteFunc(matches(t, page, `\]\(([^)]+)\)`), func(link string) bool { return strings.Contains(link, "://") })
}

// anchors names a page's headings as GitHub does.
func anchors(t *testing.T, page string) []string {
	t.Helper()
	headings, dropped := matches(t, page, `(?m)^#+ (.*)$`), regexp.MustCompile(`[^\w -]`)
	for i, heading := range headings {
		headings[i] = strings.ReplaceAll(dropped.ReplaceAllString(strings.ToLower(heading), ""), " ", "-")
	}
	return headings
}

func TestLinksLeadSomewhere(t *testing.T) {
	for _, page := range append(manual(t), readme, "SECURITY.md") {
		for _, link := range links(t, page) {
			file, anchor, _ := strings.Cut(link, "#")
			target := path.Join(path.Dir(page), cmp.Or(file, path.Base(page)))
			if _, err := fs.Stat(repository(), target); err != nil {
				t.Errorf("%s links to %s: %v", page, link, err)
			} else if anchor != "" && !slices.Contains(anchors(t, target), anchor) {
				t.Errorf("%s links to %s, but %s has no such heading", page, link, target)
			}
		}
	}
}

func TestREADMEListsEveryPage(t *testing.T) {
	listed := links(t, readme)
	for _, page := range manual(t) {
		if !slices.Contains(listed, page) {
			t.Errorf("%s does not link to %s", readme, page)
		}
	}
}
