package wire

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/operatorhost/operatorhost/internal/model"
)

// Field is what is wanted of the thing named.
type Field string

// A parameter has a Value, as in ${apphost:NAME}. An endpoint has a URL, a Host and a Port, as in
// ${apphost:NAME.ENDPOINT.url}. An environment has the last two, as in ${apphost:NAME.kubeconfig}.
// An image has its name in the cluster, as in ${apphost:NAME.image}.
const (
	Value          Field = ""
	URL            Field = "url"
	Host           Field = "host"
	Port           Field = "port"
	Image          Field = "image"
	Kubeconfig     Field = "kubeconfig"
	KubeconfigPath Field = "kubeconfig-path"
)

// Ref is one placeholder.
type Ref struct {
	Name string
	// Endpoint is set for URL, Host and Port.
	Endpoint string
	Field    Field
}

// Resolver says what a placeholder stands for.
type Resolver func(Ref) (string, error)

const prefix = "${apphost:"

func (r Ref) String() string {
	text := prefix + r.Name
	for _, part := range []string{r.Endpoint, string(r.Field)} {
		if part != "" {
			text += "." + part
		}
	}
	return text + "}"
}

var placeholder = regexp.MustCompile(`\$\{apphost:[^{}\s]*\}`)

func parse(text string) (Ref, error) {
	parts := strings.Split(text[len(prefix):len(text)-1], ".")
	field := Field(parts[len(parts)-1])
	switch {
	case len(parts) == 1:
		return Ref{Name: parts[0]}, nil
	case len(parts) == 2 && (field == Kubeconfig || field == KubeconfigPath || field == Image):
		return Ref{Name: parts[0], Field: field}, nil
	case len(parts) == 3 && (field == URL || field == Host || field == Port):
		return Ref{Name: parts[0], Endpoint: parts[1], Field: field}, nil
	}
	return Ref{}, fmt.Errorf("%s is not a reference: "+
		"write PARAMETER, IMAGE.image, RESOURCE.ENDPOINT.url (or .host, .port) or ENVIRONMENT.kubeconfig (or .kubeconfig-path)", text)
}

// Expand replaces each placeholder in text. What it puts in is not looked at again.
func Expand(text string, resolve Resolver) (string, error) {
	if !strings.Contains(text, prefix) {
		return text, nil
	}
	var errs []error
	expanded := placeholder.ReplaceAllStringFunc(text, func(match string) string {
		r, err := parse(match)
		if err == nil {
			match, err = resolve(r)
		}
		errs = append(errs, err)
		return match
	})
	return expanded, errors.Join(errs...)
}

// HasPlaceholder reports whether text has one, or something that was meant as one.
func HasPlaceholder(text string) bool { return placeholder.MatchString(text) }

// Check fails for a placeholder that names nothing.
func Check(app *model.App, r Ref) error {
	switch resource := app.Resource(r.Name); {
	case r.Field == Value && app.Parameter(r.Name) == nil:
		return fmt.Errorf("%s: the AppHost has no parameter %q", r, r.Name)
	case (r.Field == Kubeconfig || r.Field == KubeconfigPath) && app.Environment(r.Name) == nil:
		return fmt.Errorf("%s: the AppHost has no environment %q", r, r.Name)
	case r.Field == Image && app.Image(r.Name) == nil:
		return fmt.Errorf("%s: the AppHost has no image %q", r, r.Name)
	case r.Endpoint != "" && resource == nil:
		return fmt.Errorf("%s: the AppHost has no resource %q", r, r.Name)
	case r.Endpoint != "" && resource.Endpoint(r.Endpoint) == nil:
		return fmt.Errorf("%s: %q has no endpoint %q: declare it with WithEndpoint", r, r.Name, r.Endpoint)
	}
	return nil
}
