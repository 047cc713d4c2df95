package managed

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/operatorhost/operatorhost/environments"
)

// Settings are the options that the providers have in common.
type Settings struct {
	// Tool is the name of the provider's package.
	Tool string
	Keep bool

	name, image string
	mistakes    []error
}

// SetName implements WithName.
func (s *Settings) SetName(name string) {
	s.set("WithName", &s.name, name)
	if name != "" && (len(name) > maxName || len(validation.IsDNS1123Subdomain(name)) > 0) {
		s.mistakes = append(s.mistakes, fmt.Errorf("%s.WithName: %q is not valid: use at most %d lower-case letters, digits, dots and hyphens",
			s.Tool, name, maxName))
	}
}

// SetImage implements WithNodeImage.
func (s *Settings) SetImage(image string) { s.set("WithNodeImage", &s.image, image) }

// Image is the one in APPHOST_<TOOL>_IMAGE, else the option's, else standard.
func (s *Settings) Image(standard string) string {
	return cmp.Or(os.Getenv("APPHOST_"+strings.ToUpper(s.Tool)+"_IMAGE"), s.image, standard)
}

func (s *Settings) set(option string, field *string, value string) {
	switch {
	case strings.TrimSpace(value) == "":
		s.mistakes = append(s.mistakes, fmt.Errorf("%s.%s was given an empty string: give it a value, or leave the option out", s.Tool, option))
	case *field != "" && *field != value:
		s.mistakes = append(s.mistakes, fmt.Errorf("%s.%s was given both %q and %q: keep one", s.Tool, option, *field, value))
	default:
		*field = value
	}
}

// Validate reports options that are invalid or that conflict.
func (s *Settings) Validate() error { return errors.Join(s.mistakes...) }

// maxName leaves room for "-control-plane" in a host name.
const maxName = 49

// clusterName is a stored format: changing it would strand kept clusters.
func (s *Settings) clusterName(req environments.Request) string {
	if s.name != "" {
		return s.name
	}
	name := strings.TrimPrefix(req.AppID+"-"+req.Name, "-")
	if len(name) <= maxName {
		return name
	}
	sum := sha256.Sum256([]byte(name))
	return fmt.Sprintf("%s-%x", name[:maxName-9], sum[:4])
}
