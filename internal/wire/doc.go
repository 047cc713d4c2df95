// Package wire connects the parts of an AppHost, in the same way for a run and for a chart.
//
// Text in an AppHost, a Secret or a seed refers to what is known only later by a placeholder,
// such as ${apphost:api.http.url}. A reference to a resource is a set of variables that hold placeholders.
//
// Wiring has two steps. The first is the same in every mode: [Refer] and [ServiceContainer] say which
// variables a container has, and in what order. The second replaces the placeholders, with
// [ExpandContainer], [ExpandObject] or [Expand], and differs only in the [Resolver]: a run's gives
// loopback addresses and values, and a chart's gives Service addresses and Helm values.
// What is left is a container as a kubelet would get it, with $(VAR) still to be expanded.
package wire
