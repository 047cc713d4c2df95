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
	"github.com/operatorhost/operatorhost/runmode/internal/certs"
)

// defaultCertDir is controller-runtime's, under TMPDIR.
const defaultCertDir = "/tmp/k8s-webhook-server/serving-certs"

var (
	certDirSetting  = regexp.MustCompile(`^(.*webhooks?-(\w+-)?|tls-|serving-)?cert(s|ificates?)?-(dir|path|folder)$`)
	certFileSetting = regexp.MustCompile(`^(.*webhooks?-(\w+-)?|tls-|serving-)?(cert|crt|key|private-key)(-(name|file|filename|file-name|path))?$`)
	certFileName    = regexp.MustCompile(`\.(crt|pem|key|cert)$`)
	// clientWord marks the credentials with which an operator calls something.
	clientWord = regexp.MustCompile(`(^|-)(client|ca)-`)
	serverWord = regexp.MustCompile(`webhook|^tls-|^serving-`)
)

// certificateFiles has controller-runtime's names, and OLM's.
func certificateFiles(pair certs.Pair) map[string][]byte {
	return map[string][]byte{"tls.crt": pair.Cert, "tls.key": pair.Key, "ca.crt": pair.Cert, "apiserver.crt": pair.Cert, "apiserver.key": pair.Key}
}

// fillPlaceholders replaces them in the AppHost's own arguments, variables and texts.
func fillPlaceholders(in *Input, fs *fileSystem, plan *Plan) error {
	webhookPort := append(slices.Clone(in.WebhookPorts), 9443)[0]
	local, err := in.Ports.get(webhookPort)
	if err != nil {
		return err
	}
	fill := func(text string) string {
		if strings.Contains(text, model.WebhookPortPlaceholder) {
			plan.Ports[webhookPort] = local
		}
		if strings.Contains(text, model.CertDirPlaceholder) {
			fs.certDirs = append(fs.certDirs, defaultCertDir)
		}
		return strings.NewReplacer(model.WebhookPortPlaceholder, strconv.Itoa(local), model.CertDirPlaceholder, fs.private(defaultCertDir)).Replace(text)
	}
	in.Args, in.Env, in.Texts = slices.Clone(in.Args), slices.Clone(in.Env), maps.Clone(in.Texts)
	for i := range in.Args {
		in.Args[i] = fill(in.Args[i])
	}
	for i := range in.Env {
		in.Env[i].Value = fill(in.Env[i].Value)
	}
	for name, text := range in.Texts {
		in.Texts[name] = fill(text)
	}
	return nil
}

// supplyCertificate writes the run's certificate wherever the operator may look
// for one: a mount, a folder or file named by a setting, and the default.
func supplyCertificate(in Input, ss *settings, fs *fileSystem) error {
	if len(in.WebhookPorts) == 0 && len(fs.certDirs) == 0 {
		return nil
	}
	names, files, dirs := certificateFiles(in.Certificate), map[string][]byte{}, append(slices.Clone(fs.certDirs), defaultCertDir)
	// A folder that nothing names is compiled in, and the setting that replaces it must lead to what is mounted there.
	mounted := dirs[0]
	if slices.Contains(fs.certDirs, defaultCertDir) {
		mounted = defaultCertDir
	}
	named := ss.passes(certDirSetting)
	for _, s := range ss.all {
		key := s.key()
		switch {
		case s.pinned || clientWord.MatchString(key):
		case certFileSetting.MatchString(key) && certFileName.MatchString(s.value):
			content := in.Certificate.Cert
			if strings.Contains(key, "key") || strings.Contains(path.Base(s.value), "key") {
				content = in.Certificate.Key
			}
			if !path.IsAbs(s.value) {
				names[path.Base(s.value)] = content
			} else if serverWord.MatchString(key) || slices.Contains(dirs, path.Dir(s.value)) {
				files[path.Clean(s.value)] = content
			}
		case !certDirSetting.MatchString(key):
		case path.IsAbs(s.value):
			dirs = append(dirs, path.Clean(s.value))
		case s.offered && strings.Contains(key, "webhook") && (s.place == Argument || !named):
			s.set(mounted, Reason{Certificate, "its name says that it is the folder of the webhooks' certificate"})
			named = true
		}
	}
	reason := Reason{Certificate, "it holds the run's certificate, for its webhooks"}
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(files)), dirs) {
		if fs.given[name] == "" && (fs.mounts[name] == "" || !slices.Contains(fs.certDirs, name)) {
			fs.mount(name, fs.private(name), reason)
		}
	}
	for _, dir := range dirs {
		for name, content := range names {
			files[path.Join(dir, name)] = content
		}
	}
	for name, content := range files {
		if err := store.WriteFile(fs.private(name), content); err != nil {
			return err
		}
	}
	return nil
}
