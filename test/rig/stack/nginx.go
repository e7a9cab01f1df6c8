package stack

import (
	"fmt"
	"testing"

	"delibera/test/rig/testenv"
)

// nginxMain keeps nginx in one process and one directory, and changes nothing
// about how it proxies.
const nginxMain = `daemon off; master_process off; pid nginx.pid; error_log stderr notice; events {}
http {
    access_log off;
    client_body_temp_path body; proxy_temp_path proxy; fastcgi_temp_path fastcgi; scgi_temp_path scgi; uwsgi_temp_path uwsgi;
%s
}`

// Nginx runs nginx with one server block, whose relative paths are under dir. It
// returns once nginx listens.
func Nginx(t testing.TB, dir, server string) *testenv.Process {
	t.Helper()
	conf := testenv.WriteFile(t, dir, "nginx.conf", fmt.Sprintf(nginxMain, server))
	nginx := testenv.Run(t, "nginx", nil, "-e", "stderr", "-p", dir+"/", "-c", conf)
	nginx.Await("event method|getrlimit")
	return nginx
}
