// Package apphost declares operators and the clusters that they run against and
// deploy to, and turns the declaration into a program with the commands run,
// publish, deploy and destroy.
//
// An AppHost is a main package with its own go.mod. It calls [New], declares
// environments and operators, and ends with [App.Run]. Declaring does no I/O and
// returns no errors: mistakes are reported together, each with its file and line,
// when a command starts.
//
//   - Environments come from [App.AddKubernetesEnvironment] and from the packages
//     under environments. They connect only when a command needs them.
//   - [Operator.RunWithKubernetes] takes the options of the runmode package.
//   - [Operator.PublishAsKubernetesOperator] and [Operator.PublishAsKubernetesManifests]
//     take those of the publish package.
package apphost
