# The annotations are ingress-nginx's spelling of deploy/nginx.conf, which gives
# the reasons. Any other controller needs the same settings in its own words.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: delibera
  annotations:
    nginx.ingress.kubernetes.io/proxy-body-size: 33m
    nginx.ingress.kubernetes.io/proxy-read-timeout: "3600"
    nginx.ingress.kubernetes.io/proxy-buffering: "off"
spec:
  ingressClassName: nginx
  tls:
    - hosts: [delibera.example.com]
      secretName: delibera-tls
  rules:
    - host: delibera.example.com
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service:
                name: delibera-api
                port: { name: http }
