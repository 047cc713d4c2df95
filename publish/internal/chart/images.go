package chart

import (
	"fmt"
	slashpath "path"
	"reflect"
	"slices"

	"github.com/operatorhost/operatorhost/internal/imagename"
	"github.com/operatorhost/operatorhost/internal/imageuse"
	"github.com/operatorhost/operatorhost/publish/internal/bundle"
	"github.com/operatorhost/operatorhost/publish/internal/yamlgen"
)

var (
	mirrorValue       = path{"global", "imageRegistry"}
	unmirroredValue   = path{"global", "imageRegistryExcept"}
	sharedPullSecrets = path{"global", "imagePullSecrets"}

	aPullPolicy = oneOf("", "Always", "IfNotPresent", "Never")
)

// images gives values to every image that one operator's or program's objects name.
type images struct {
	helpers
	*chartValues
	op *bundle.Operator
	// known starts with the workload's own image.
	known []*imageValues
}

// imageValues are the values of one image.
type imageValues struct {
	// name is as the manifests spell it.
	name string
	at   path
	// policy is the default of pullPolicy. It is nil until a container runs the image.
	policy *string
}

// declareImages takes the chart's operators, whose images follow their own values in any objects.
func declareImages(h helpers, values *chartValues, op *bundle.Operator, operators []*bundle.Operator, owned []*template) {
	im := &images{helpers: h, chartValues: values, op: op}
	own := im.declareImage(op.Container().Image, valuesOf(op, "image"))
	im.declarePolicy(own, string(op.Container().ImagePullPolicy))
	for _, other := range operators {
		if other != op && op.Resource == nil {
			c := other.Container()
			im.known = append(im.known, &imageValues{name: c.Image, at: valuesOf(other, "image"), policy: new(string(c.ImagePullPolicy))})
		}
	}
	im.pullSecrets(owned)
	for _, t := range owned {
		imageuse.Rewrite(t.Object, im.replace)
		if t.Workload {
			// The manifests may leave the image out.
			container := containersOf(bundle.PodSpecs(t.Object)[0])[op.ContainerIndex]
			if container["image"] == nil {
				container["image"] = im.replace(imageuse.Use{Container: container})
			}
		}
	}
}

// declareMirror adds the values that hold for every image.
func declareMirror(values *chartValues) {
	values.group(path{"global"}, "What holds for the whole chart, and what it shares with its CRDs.")
	values.declare(mirrorValue, "", aText, "A mirror, such as mirror.example.com/team. It takes the place of the registry in every image.")
	values.declare(unmirroredValue, list{}, aTextList, "Images that start with one of these stay in their own registry.")
	values.declare(sharedPullSecrets, list{}, aPullSecretList, "Secrets with a registry's credentials, for every pod.")
}

func (im *images) declareImage(image string, at path) *imageValues {
	name := imagename.Split(image)
	comments := [3]string{"The image, without its tag.", "The tag. Quote one such as 1.10 in a file.",
		"Such as sha256:...; it takes precedence over the tag."}
	if len(im.known) > 0 {
		comments = [3]string{}
	}
	im.declare(at.to("repository"), name.Repository, aText, comments[0])
	im.declare(at.to("tag"), name.Tag, aText, comments[1])
	im.declare(at.to("digest"), name.Digest, aText, comments[2])
	declared := &imageValues{name: image, at: at}
	im.known = append(im.known, declared)
	return declared
}

func (im *images) declarePolicy(image *imageValues, policy string) {
	image.policy = &policy
	im.declare(image.at.to("pullPolicy"), policy, aPullPolicy, "Always, IfNotPresent or Never. Empty leaves it to Kubernetes.")
}

func (im *images) replace(use imageuse.Use) string {
	var image *imageValues
	if i := slices.IndexFunc(im.known, func(known *imageValues) bool { return use.Is(known.name) }); i >= 0 {
		image = im.known[i]
	} else if use.Certain() && !yamlgen.Spliced(use.Image) {
		im.group(valuesOf(im.op, "images"), "The other images that the manifests name.")
		image = im.declareImage(use.Image, im.freeKey(use.Image))
	} else {
		return use.Image
	}
	if use.Container != nil {
		im.followPolicy(image, use.Container)
	}
	return yamlgen.Word(im.call("image", ".", image.at.ref()))
}

// freeKey names an image after the end of its repository, which a new tag or registry does not change.
func (im *images) freeKey(image string) path {
	return im.freePath(valuesOf(im.op, "images"), keyOf(slashpath.Base(imagename.Split(image).Repository)))
}

func (im *images) followPolicy(image *imageValues, container object) {
	theirs := textAt(container, "imagePullPolicy")
	if image.policy == nil {
		im.declarePolicy(image, theirs)
	}
	term := image.at.to("pullPolicy").ref()
	if theirs != *image.policy {
		// Another container keeps its own policy until the value is changed.
		term = fmt.Sprintf("(ternary %q %s (eq %s %q))", theirs, term, term, *image.policy)
	}
	container["imagePullPolicy"] = yamlgen.Optional{If: term, Value: yamlgen.Expr(term + " | quote")}
}

// pullSecrets reaches the operator's other pods too, where they run its image and name the same Secrets. The chart's reach all.
func (im *images) pullSecrets(owned []*template) {
	own := list{}
	for _, secret := range im.op.Deployment.Spec.Template.Spec.ImagePullSecrets {
		own = append(own, secret.Name)
	}
	term := im.declare(valuesOf(im.op, "image", "pullSecrets"), own, aTextList, "Names of Secrets with the registry's credentials.")
	shared := sharedPullSecrets.ref()
	for _, t := range owned {
		for _, pod := range bundle.PodSpecs(t.Object) {
			theirs := list{}
			for _, secret := range mapsAt(pod, "imagePullSecrets") {
				theirs = append(theirs, textAt(secret, "name"))
			}
			runsIt := slices.ContainsFunc(containersOf(pod), func(c object) bool { return c["image"] == im.op.Container().Image })
			if t.Workload || runsIt && reflect.DeepEqual(theirs, own) {
				pod["imagePullSecrets"] = yamlgen.Optional{If: anyOf(term, shared), Value: yamlgen.Block(im.call("names", term, shared) + " | trim")}
			} else {
				extend(pod, "imagePullSecrets", yamlgen.Optional{If: shared, Value: yamlgen.Block(im.call("names", shared) + " | trim")})
			}
		}
	}
}
