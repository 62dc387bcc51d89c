package kubectl

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode/utf16"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/printers"
	"sigs.k8s.io/yaml"
)

// format is the value of --output. Empty means text.
type format string

func (f *format) String() string { return string(*f) }

func (f *format) Type() string { return "format" }

func (f *format) Set(value string) error {
	if value != "json" && value != "yaml" {
		return errors.New("use json or yaml")
	}
	*f = format(value)
	return nil
}

func (f *format) addFlag(cmd *cobra.Command) {
	cmd.Flags().VarP(f, "output", "o", "Print json or yaml in place of text")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("output", cobra.FixedCompletions([]string{"json", "yaml"}, cobra.ShellCompDirectiveNoFileComp)))
}

// report is what a command has to say. Its JSON is what --output prints.
type report interface{ write(*page) }

// perPolicy is a report for each of some policies.
type perPolicy[R report] struct {
	Policies []R `json:"policies"`
}

func (all perPolicy[R]) write(p *page) {
	for i, r := range all.Policies {
		if i > 0 {
			p.line("")
		}
		r.write(p)
	}
}

// screen prints reports. It prints nothing that is the same as the last.
type screen struct {
	out    io.Writer
	format format
	last   string
}

func showReports[R report](s *screen, reports []R) error {
	text, err := render(s.format, printers.AllowsColorOutput(s.out), perPolicy[R]{append([]R{}, reports...)})
	if err != nil || text == s.last {
		return err
	}
	var separator string
	if s.last != "" {
		separator = map[format]string{"": "\n", "yaml": "---\n"}[s.format]
	}
	s.last = text
	_, err = io.WriteString(s.out, separator+text)
	return err
}

func render(f format, inColour bool, r report) (string, error) {
	if f == "" {
		p := page{inColour: inColour}
		r.write(&p)
		return p.text.String(), nil
	}
	document, err := json.MarshalIndent(r, "", "  ")
	if err != nil || f == "json" {
		return escapeJSON(document, `\u%04x`) + "\n", err
	}
	// The YAML encoder would print the character again, so the escape becomes text.
	document, err = yaml.JSONToYAML([]byte(escapeJSON(document, `\\u%04x`)))
	return string(document), err
}

// escapeJSON does for JSON what safe does for text. The encoder has seen to ASCII's controls, but for DEL.
func escapeJSON(document []byte, escape string) string {
	var escaped strings.Builder
	for _, r := range string(document) {
		if r == '\n' || strconv.IsPrint(r) {
			escaped.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&escaped, escape, unit)
		}
	}
	return escaped.String()
}

// colour is a terminal's code for one. Words always say the same.
type colour string

const (
	plain  colour = ""
	red    colour = "31"
	green  colour = "32"
	yellow colour = "33"
)

// page collects text for a terminal. All that goes into it is made safe.
type page struct {
	text     strings.Builder
	inColour bool
}

func (p *page) line(format string, args ...any) { p.coloured(plain, format, args...) }

func (p *page) coloured(c colour, format string, args ...any) {
	line := safe(fmt.Sprintf(format, args...))
	if p.inColour && c != plain {
		line = "\x1b[" + string(c) + "m" + line + "\x1b[0m"
	}
	p.text.WriteString(line + "\n")
}

// section writes a heading and its items, if there are any.
func (p *page) section(heading string, items []string) {
	if len(items) == 0 {
		return
	}
	p.line("")
	p.line("%s:", heading)
	for _, item := range items {
		p.line("  %s", item)
	}
}

func (p *page) table(rows [][]string, colourOf func(row []string) colour) {
	var aligned strings.Builder
	w := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for _, cell := range row {
			fmt.Fprint(w, safe(cell), "\t")
		}
		fmt.Fprintln(w)
	}
	_ = w.Flush() // A strings.Builder does not fail.
	for i, line := range slices.Collect(strings.Lines(aligned.String())) {
		p.coloured(colourOf(rows[i]), "%s", strings.TrimRight(line, " \n"))
	}
}

// safe escapes what a terminal would act on or hide. Messages and annotations
// come from whoever may write to the namespace.
func safe(text string) string {
	var escaped strings.Builder
	for _, r := range text {
		if strconv.IsPrint(r) {
			escaped.WriteRune(r)
		} else {
			escaped.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return escaped.String()
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
