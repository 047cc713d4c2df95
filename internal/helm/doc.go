// Package helm holds all that knows Helm, so that moving to its next major
// version changes this package alone: its SDK, its release records and their
// statuses, its patches and the texts of its errors. Its marks on objects are
// in package helmmark.
//
// A [Chart] is a set of files in memory, which [Render], [Package] and
// [RecordSize] work on with no cluster. A [Client] acts on one release in a
// cluster. It differs from the helm program in three ways: it never deletes a
// CRD or a namespace, its waits end with their context, and they outlast
// passing errors of the API server.
package helm
