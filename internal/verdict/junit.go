package verdict

import (
	"encoding/xml"
	"strings"
)

type junitCounts struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
	Skipped  int `xml:"skipped,attr"`
}

type junitSuites struct {
	XMLName xml.Name `xml:"testsuites"`
	junitCounts
	Suite junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name string `xml:"name,attr"`
	junitCounts
	Time  float64     `xml:"time,attr"`
	Cases []junitCase `xml:"testcase"`
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	Time    float64       `xml:"time,attr"`
	Failure *junitMessage `xml:"failure"`
	Error   *junitMessage `xml:"error"`
	Skipped *junitMessage `xml:"skipped"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitMessage struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// JUnit returns the report as JUnit XML. What is inconclusive is an error there, so that no CI system shows it as green.
func (r *Report) JUnit(describe func(Case) string) ([]byte, error) {
	suite := junitSuite{Name: "apphost verify", Time: r.Seconds}
	for _, c := range r.Cases {
		test := junitCase{Class: c.Scenario, Name: c.ID, Time: c.Seconds, Output: strings.Join(c.Advice, "\n")}
		switch c.Outcome {
		case Failed:
			test.Failure = &junitMessage{Message: c.Reason, Text: describe(c)}
			suite.Failures++
		case Inconclusive:
			test.Error = &junitMessage{Message: c.Reason, Text: describe(c)}
			suite.Errors++
		case Skipped, Untried:
			test.Skipped = &junitMessage{Message: c.Reason}
			suite.Skipped++
		}
		suite.Cases = append(suite.Cases, test)
	}
	if len(r.Reasons) > 0 {
		message := &junitMessage{Message: r.Reasons[0], Text: strings.Join(r.Reasons, "\n")}
		suite.Cases = append(suite.Cases, junitCase{Class: "verify", Name: "conclusive", Error: message})
		suite.Errors++
	}
	suite.Tests = len(suite.Cases)
	data, err := xml.MarshalIndent(junitSuites{junitCounts: suite.junitCounts, Suite: suite}, "", "  ")
	return []byte(xml.Header + string(data) + "\n"), err
}
