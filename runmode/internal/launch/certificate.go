package launch

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/store"
)

// defaultCertDir is controller-runtime's, under TMPDIR.
const defaultCertDir = "/tmp/k8s-webhook-server/serving-certs"

var (
	certDirSetting  = regexp.MustCompile(`^(.*webhook.*-|tls-|serving-)?certs?-(dir|path|folder)$`)
	certFileSetting = regexp.MustCompile(`^(.*webhook.*-|tls-|serving-)?(cert|crt|key|private-key)(-(name|file|filename|file-name|path))?$`)
	certFileName    = regexp.MustCompile(`\.(crt|pem|key|cert)$`)
)

// fillPlaceholders replaces them in the AppHost's own arguments, variables and texts.
func (d *deriver) fillPlaceholders() error {
	webhookPort := append(slices.Clone(d.WebhookPorts), 9443)[0]
	local, err := d.Ports.get(webhookPort)
	if err != nil {
		return err
	}
	fill := func(text string) string {
		if strings.Contains(text, model.WebhookPortPlaceholder) {
			d.plan.Ports[webhookPort] = local
		}
		if strings.Contains(text, model.CertDirPlaceholder) {
			d.certDirs = append(d.certDirs, defaultCertDir)
		}
		return strings.NewReplacer(model.WebhookPortPlaceholder, strconv.Itoa(local), model.CertDirPlaceholder, d.local(defaultCertDir)).Replace(text)
	}
	d.Args, d.Env, d.Texts = slices.Clone(d.Args), slices.Clone(d.Env), maps.Clone(d.Texts)
	for i := range d.Args {
		d.Args[i] = fill(d.Args[i])
	}
	for i := range d.Env {
		d.Env[i].Value = fill(d.Env[i].Value)
	}
	for name, text := range d.Texts {
		d.Texts[name] = fill(text)
	}
	return nil
}

// supplyCertificate writes the run's certificate wherever the operator may look
// for one: a mount, a folder or file named by a flag or variable, and the default.
func (d *deriver) supplyCertificate() error {
	if len(d.WebhookPorts) == 0 && len(d.certDirs) == 0 {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(d.Help)) {
		s, fallback := &setting{name: name}, d.Help[name].Default
		switch {
		case find(d.args, name) != nil:
		case certDirSetting.MatchString(s.key()) && (path.IsAbs(fallback) || strings.Contains(name, "webhook")):
			d.setFlag(name, defaultCertDir)
		case certFileSetting.MatchString(s.key()) && certFileName.MatchString(fallback) && !strings.HasPrefix(fallback, "tls."):
			d.setFlag(name, fallback)
		}
	}

	dirs := append(d.certDirs, defaultCertDir)
	names := map[string][]byte{"tls.crt": d.Certificate.Cert, "tls.key": d.Certificate.Key, "ca.crt": d.Certificate.Cert}
	files := map[string][]byte{}
	for _, s := range d.settings() {
		switch {
		case s.pinned:
		case certFileSetting.MatchString(s.key()) && certFileName.MatchString(s.value):
			content := d.Certificate.Cert
			if strings.Contains(s.key(), "key") || strings.Contains(path.Base(s.value), "key") {
				content = d.Certificate.Key
			}
			if path.IsAbs(s.value) {
				files[path.Clean(s.value)] = content
				d.mounts[path.Clean(s.value)] = d.local(s.value)
			} else {
				names[s.value] = content
			}
		case certDirSetting.MatchString(s.key()) && path.IsAbs(s.value):
			dirs = append(dirs, path.Clean(s.value))
		}
	}
	for _, dir := range dirs {
		d.mounts[dir] = d.local(dir)
		for name, content := range names {
			files[path.Join(dir, name)] = content
		}
	}
	maps.Copy(d.mounts, d.Files)
	for name, content := range files {
		if err := store.WriteFile(d.local(name), content); err != nil {
			return err
		}
	}
	return nil
}
