package chart

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
)

// readme puts the maintainers' own text before the values.
func readme(h heading, values *section, own []byte) []byte {
	name := h.settings.ChartName
	var out bytes.Buffer
	fmt.Fprintf(&out, "# %s\n\n%s\n\n", name, h.description())
	fmt.Fprintf(&out, "```sh\nhelm install %s . --namespace %s --create-namespace\n```\n\n",
		strings.TrimRight(name[:min(len(name), 53)], "-."), h.bundle.Namespace)
	out.WriteString("<!-- apphost publish writes this chart and replaces any edit. Add text with WithChartExtras or --chart-extras. -->\n")
	out.Write(own)
	out.WriteString("\n## Values\n\n| Key | Default | Meaning |\n|---|---|---|\n")
	values.rows(&out, nil, "")
	return out.Bytes()
}

var tableCell = strings.NewReplacer("|", `\|`, "\n", " ", "<", "&lt;")

// rows writes the table. A value with no comment takes its group's.
func (s *section) rows(out *bytes.Buffer, p path, comment string) {
	comment = cmp.Or(s.comment, comment)
	for _, c := range s.children {
		c.rows(out, p.to(c.key), comment)
	}
	if s.schema == nil {
		return
	}
	value := "See `values.yaml`"
	if text, err := json.Marshal(s.value); err == nil && len(text) <= 60 && !bytes.ContainsAny(text, "`|") {
		value = "`" + string(text) + "`"
	}
	fmt.Fprintf(out, "| `%s` | %s | %s |\n", p.flag(), value, tableCell.Replace(comment))
}
