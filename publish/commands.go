package publish

import (
	"context"
	"errors"

	"github.com/operatorhost/operatorhost/internal/model"
)

// Write is the publish command.
func Write(context.Context, *model.App, model.PublishFlags) error { return errors.ErrUnsupported }

// Deploy is the deploy command.
func Deploy(context.Context, *model.App, model.DeployFlags) error { return errors.ErrUnsupported }

// Destroy is the destroy command.
func Destroy(context.Context, *model.App, model.DestroyFlags) error { return errors.ErrUnsupported }
