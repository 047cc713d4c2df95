// Package about finds what catalogs show of an operator: its metadata, its kinds and examples of them.
package about

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"net/mail"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/operatorhost/operatorhost/internal/model"
)

// BasicInstall is the lowest capability level, which every operator has.
const BasicInstall = "Basic Install"

var (
	capabilities = []string{BasicInstall, "Seamless Upgrades", "Full Lifecycle", "Deep Insights", "Auto Pilot"}
	iconTypes    = map[string]string{
		".png": "image/png", ".svg": "image/svg+xml", ".jpg": "image/jpeg", ".jpeg": "image/jpeg", ".gif": "image/gif",
	}
)

// Check refuses what Helm or a catalog would.
func Check(m model.Metadata) error {
	var errs []error
	for _, link := range append([]string{m.Home}, m.Sources...) {
		if link != "" && !isWebURL(link) {
			errs = append(errs, fmt.Errorf("%q is not a URL: begin it with https://, and leave out any credentials", link))
		}
	}
	for _, text := range m.Maintainers {
		if _, err := ParseMaintainer(text); err != nil {
			errs = append(errs, err)
		}
	}
	if m.Icon != "" && !isWebURL(m.Icon) && iconTypes[strings.ToLower(filepath.Ext(m.Icon))] == "" {
		errs = append(errs, fmt.Errorf("the icon %q is neither a URL nor a PNG, SVG, JPEG or GIF file", m.Icon))
	}
	if m.Capabilities != "" && !slices.Contains(capabilities, m.Capabilities) {
		errs = append(errs, fmt.Errorf("%q is not a capability level: choose from %s", m.Capabilities, strings.Join(capabilities, ", ")))
	}
	if m.MinKubeVersion != "" && KubeVersion(m.MinKubeVersion) == "" {
		errs = append(errs, fmt.Errorf("%q is not a version of Kubernetes: give one such as 1.30", m.MinKubeVersion))
	}
	return errors.Join(errs...)
}

func isWebURL(text string) bool {
	u, err := url.ParseRequestURI(text)
	return err == nil && (u.Scheme == "https" || u.Scheme == "http") && u.Host != "" && u.User == nil
}

// KubeVersion returns a version with all three numbers, or "" for what is not one.
func KubeVersion(text string) string {
	v, err := semver.NewVersion(text)
	if err != nil {
		return ""
	}
	return fmt.Sprintf("%d.%d.%d", v.Major(), v.Minor(), v.Patch())
}

// Maintainer is spelled as charts and bundles have it.
type Maintainer struct {
	Name  string `json:"name"`
	Email string `json:"email,omitempty"`
}

// ParseMaintainer reads a name, or "Name <address>".
func ParseMaintainer(text string) (Maintainer, error) {
	name, rest, hasAddress := strings.Cut(text, "<")
	m := Maintainer{Name: strings.TrimSpace(name)}
	if address, err := mail.ParseAddress("<" + rest); err == nil {
		m.Email = address.Address
	}
	if m.Name == "" || hasAddress && m.Email == "" {
		return m, fmt.Errorf("%q is not a maintainer: give a name, or \"Name <address>\"", text)
	}
	return m, nil
}

// Maintainers returns those of checked metadata.
func Maintainers(m model.Metadata) (all []Maintainer) {
	for _, text := range m.Maintainers {
		if parsed, err := ParseMaintainer(text); err == nil {
			all = append(all, parsed)
		}
	}
	return all
}

// EmbedIcon returns a URL as it is, and for a file, which may be relative to dir, a data: URL.
func EmbedIcon(icon, dir string) (string, error) {
	if icon == "" || isWebURL(icon) || strings.HasPrefix(icon, "data:") {
		return icon, nil
	}
	data, err := os.ReadFile(model.Abs(dir, icon))
	if err != nil {
		return "", fmt.Errorf("reading its icon: %w", err)
	}
	return dataURL(iconTypes[strings.ToLower(filepath.Ext(icon))], base64.StdEncoding.EncodeToString(data)), nil
}

func dataURL(mediaType, encoded string) string { return "data:" + mediaType + ";base64," + encoded }

// IconData takes a data: URL apart. It reports false for any other, and for a type that catalogs do not show.
func IconData(icon string) (mediaType, encoded string, ok bool) {
	for _, mediaType := range iconTypes {
		if encoded, ok := strings.CutPrefix(icon, dataURL(mediaType, "")); ok && encoded != "" {
			return mediaType, encoded, true
		}
	}
	return "", "", false
}

// Merge takes each field from the first that has it.
func Merge(all ...model.Metadata) (m model.Metadata) {
	for _, next := range all {
		m = model.Metadata{
			DisplayName: cmp.Or(m.DisplayName, next.DisplayName), Description: cmp.Or(m.Description, next.Description),
			Home: cmp.Or(m.Home, next.Home), Sources: either(m.Sources, next.Sources),
			Maintainers: either(m.Maintainers, next.Maintainers), Icon: cmp.Or(m.Icon, next.Icon),
			License: cmp.Or(m.License, next.License), Provider: cmp.Or(m.Provider, next.Provider),
			Keywords: either(m.Keywords, next.Keywords), Categories: either(m.Categories, next.Categories),
			Capabilities: cmp.Or(m.Capabilities, next.Capabilities), MinKubeVersion: cmp.Or(m.MinKubeVersion, next.MinKubeVersion),
		}
	}
	return m
}

func either(first, second []string) []string {
	if len(first) > 0 {
		return first
	}
	return second
}
