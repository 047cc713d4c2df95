package launch

import (
	"context"
	"fmt"

	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/wire"
)

// ImageNamer says what an operator's cluster calls an image.
type ImageNamer = func(context.Context, *model.OperandImage) (string, error)

// WithImages returns the values for one operator, whose cluster settles the names of images.
func (v *Values) WithImages(name ImageNamer) *Values {
	own := *v
	own.images = name
	return &own
}

func (v *Values) imageName(ctx context.Context, ref wire.Ref) (string, error) {
	if v.images == nil {
		return "", fmt.Errorf("%s: only an operator can be given an image's name", ref)
	}
	return v.images(ctx, v.app.Image(ref.Name))
}
