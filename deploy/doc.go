// Package deploy has no code. Its tests run the Dockerfiles, the Compose files,
// the Kubernetes manifests and nginx.conf on the real programs. They are slow,
// so they need a tag:
//
//	go test -tags deploy ./deploy
package deploy
