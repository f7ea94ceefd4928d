apiVersion: v1
kind: Service
metadata:
  name: proofgate
spec:
  selector: { app.kubernetes.io/name: proofgate }
  ports:
    - { name: http, port: 80, targetPort: http }
---
# Put in your host and its certificate. The controller must pass request bodies of 25 MB.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: proofgate
spec:
  tls:
    - { hosts: [ci.example.com], secretName: proofgate-tls }
  rules:
    - host: ci.example.com
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service:
                name: proofgate
                port: { name: http }
