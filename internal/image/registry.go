package image

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"

	"github.com/operatorhost/operatorhost/internal/imagename"
)

// Access reaches registries with the user's Docker credentials.
type Access struct {
	// Login, if set, replaces them for the host of Prefix, and for no other.
	Login  func(context.Context) (authn.Basic, error)
	Prefix string
}

func (a Access) authenticator(ctx context.Context, ref name.Reference) (authn.Authenticator, error) {
	if a.Login != nil {
		own, err := name.NewRepository(imagename.Repository(a.Prefix, "operator"))
		if err == nil && own.RegistryStr() == ref.Context().RegistryStr() {
			login, err := a.Login(ctx)
			if err != nil {
				return nil, fmt.Errorf("logging in to %s: %w", own.RegistryStr(), err)
			}
			return &login, nil
		}
	}
	return authn.Resolve(ctx, authn.DefaultKeychain, ref.Context())
}

func (a Access) options(ctx context.Context, ref name.Reference) ([]remote.Option, error) {
	auth, err := a.authenticator(ctx, ref)
	return []remote.Option{remote.WithAuth(auth), remote.WithContext(ctx)}, err
}

// Push uploads the layers that the repository lacks, and tags the image.
func (a Access) Push(ctx context.Context, img *Image, repository string) error {
	tag, err := name.NewTag(repository + ":" + img.Tag)
	if err != nil {
		return err
	}
	return a.write(ctx, img, tag)
}

// Upload is Push without the tag.
func (a Access) Upload(ctx context.Context, img *Image, repository string) error {
	digest, err := name.NewDigest(repository + "@" + img.Digest)
	if err != nil {
		return err
	}
	return a.write(ctx, img, digest)
}

func (a Access) write(ctx context.Context, img *Image, ref name.Reference) error {
	options, err := a.options(ctx, ref)
	if err != nil {
		return err
	}
	if img.index != nil {
		return advise(ref, remote.WriteIndex(ref, img.index, options...))
	}
	return advise(ref, remote.Write(ref, img.Platforms[0], options...))
}

// Tagged returns the digest that a tag has in its registry, or "" if there is no such tag.
func (a Access) Tagged(ctx context.Context, repository, tag string) (string, error) {
	ref, err := name.NewTag(repository + ":" + tag)
	if err != nil {
		return "", err
	}
	auth, err := a.authenticator(ctx, ref)
	if err != nil {
		return "", err
	}
	// Some registries admit that a repository is missing only to a client that may create it.
	asPusher, err := transport.NewWithContext(ctx, ref.Registry, auth, remote.DefaultTransport, []string{ref.Scope(transport.PushScope)})
	if err != nil {
		return "", advise(ref, err)
	}
	found, err := remote.Get(ref, remote.WithTransport(asPusher), remote.WithContext(ctx))
	if refusal, ok := errors.AsType[*transport.Error](err); ok && refusal.StatusCode == http.StatusNotFound {
		return "", nil
	}
	if err != nil {
		return "", advise(ref, err)
	}
	return found.Digest.String(), nil
}

func (a Access) pull(ctx context.Context, base, arch string) (_ v1.Image, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("the base image %s for linux/%s: %w", base, arch, err)
		}
	}()
	ref, err := name.ParseReference(base)
	if err != nil {
		return nil, err
	}
	options, err := a.options(ctx, ref)
	if err != nil {
		return nil, err
	}
	img, err := remote.Image(ref, append(options, remote.WithPlatform(v1.Platform{OS: "linux", Architecture: arch}))...)
	if err != nil {
		return nil, advise(ref, err)
	}
	// The platform only chooses within an index.
	config, err := img.ConfigFile()
	if err != nil {
		return nil, advise(ref, err)
	}
	if config.OS != "linux" || config.Architecture != arch {
		return nil, fmt.Errorf("it is for %s/%s: name a base that has this platform, or other platforms with publish.WithPlatforms",
			config.OS, config.Architecture)
	}
	return img, nil
}

func advise(ref name.Reference, err error) error {
	refusal, ok := errors.AsType[*transport.Error](err)
	switch {
	case err == nil || errors.Is(err, context.Canceled):
		return err
	case ok && (refusal.StatusCode == http.StatusUnauthorized || refusal.StatusCode == http.StatusForbidden):
		return fmt.Errorf("%w\nThe registry refused: run \"docker login %s\" as a user with access to %s",
			err, ref.Context().RegistryStr(), ref.Context().RepositoryStr())
	case ok && slices.ContainsFunc(refusal.Errors, func(d transport.Diagnostic) bool { return d.Code == transport.NameUnknownErrorCode }):
		return fmt.Errorf("%w\nThe registry has no such repository, and some, such as ECR, create none on a push: "+
			"check the name, or create the repository %s", err, ref.Context().RepositoryStr())
	}
	return fmt.Errorf("%w\nCheck the name, and that this machine can reach %s", err, ref.Context().RegistryStr())
}
