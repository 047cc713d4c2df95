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

func (a Access) options(ctx context.Context, ref name.Reference) ([]remote.Option, error) {
	auth := remote.WithAuthFromKeychain(authn.DefaultKeychain)
	if a.Login != nil {
		own, err := name.NewRepository(imagename.Repository(a.Prefix, "operator"))
		if err == nil && own.RegistryStr() == ref.Context().RegistryStr() {
			login, err := a.Login(ctx)
			if err != nil {
				return nil, fmt.Errorf("logging in to %s: %w", own.RegistryStr(), err)
			}
			auth = remote.WithAuth(&login)
		}
	}
	return []remote.Option{auth, remote.WithContext(ctx)}, nil
}

// Push uploads the layers that the repository lacks, and tags the image.
func (a Access) Push(ctx context.Context, img *Image, repository string) error {
	tag, err := name.NewTag(repository + ":" + img.Tag)
	if err != nil {
		return err
	}
	options, err := a.options(ctx, tag)
	if err != nil {
		return err
	}
	if img.index != nil {
		return advise(tag, remote.WriteIndex(tag, img.index, options...))
	}
	return advise(tag, remote.Write(tag, img.Platforms[0], options...))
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
