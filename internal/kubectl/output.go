package kubectl

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"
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

// report is what a command has to say about one policy.
type report interface{ write(*page) }

func printReports[R report](out io.Writer, f format, reports []R) error {
	document := map[string][]R{"policies": append([]R{}, reports...)}
	switch f {
	case "json":
		encoder := json.NewEncoder(out)
		encoder.SetIndent("", "  ")
		return encoder.Encode(document)
	case "yaml":
		text, err := yaml.Marshal(document)
		if err != nil {
			return err
		}
		_, err = out.Write(text)
		return err
	}
	var p page
	for i, r := range reports {
		if i > 0 {
			p.line("")
		}
		r.write(&p)
	}
	_, err := io.WriteString(out, p.text.String())
	return err
}

// page collects text for a terminal. All that goes into it is made safe.
type page struct{ text strings.Builder }

func (p *page) line(format string, args ...any) {
	p.text.WriteString(safe(fmt.Sprintf(format, args...)) + "\n")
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

func (p *page) table(rows [][]string) {
	var aligned strings.Builder
	w := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for _, cell := range row {
			fmt.Fprint(w, safe(cell), "\t")
		}
		fmt.Fprintln(w)
	}
	_ = w.Flush() // A strings.Builder does not fail.
	for line := range strings.Lines(aligned.String()) {
		p.line("%s", strings.TrimRight(line, " \n"))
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
