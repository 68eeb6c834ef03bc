# Three pods with two ranks each. Pod N is called solver-N, and this service gives it the address solver-N.solver.
apiVersion: v1
kind: Service
metadata:
  name: solver
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    job-name: solver
---
apiVersion: batch/v1
kind: Job
metadata:
  name: solver
spec:
  completionMode: Indexed
  completions: 3
  parallelism: 3
  # One pod cannot be retried alone.
  backoffLimit: 0
  template:
    spec:
      subdomain: solver
      restartPolicy: Never
      containers:
        - name: node
          # Yours: Wireup's bin and compat on PATH, and ./solver in the working directory.
          image: solver:latest
          command: [sh, -c]
          args:
            - |
              secret=/run/secrets/solver/secret
              if [ "$JOB_COMPLETION_INDEX" != 0 ]; then
                exec wireup daemon --join solver-0.solver:7777 --secret-file $secret
              fi
              wireup daemon --join solver-0.solver:7777 --secret-file $secret &
              exec mpiexec -launcher manual --listen 0.0.0.0:7777 --secret-file $secret -hosts 'solver-[0-2]:2' ./solver
          volumeMounts:
            - name: secret
              mountPath: /run/secrets/solver
              readOnly: true
            - name: shared-memory
              mountPath: /dev/shm
      volumes:
        - name: secret
          secret:
            secretName: solver
        # A container's own /dev/shm holds 64 MiB, and a rank that needs more dies of SIGBUS.
        - name: shared-memory
          emptyDir:
            medium: Memory
