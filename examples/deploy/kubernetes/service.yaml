apiVersion: v1
kind: Service
metadata:
  name: velocity
spec:
  selector: {app: velocity}
  ports:
    - {name: http, port: 8080, targetPort: http}
---
# Callers come through here: the Service itself speaks plain HTTP.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: velocity
spec:
  tls:
    - {hosts: [velocity.example], secretName: velocity-tls}
  rules:
    - host: velocity.example
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: {name: velocity, port: {name: http}}
