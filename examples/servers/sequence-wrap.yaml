about: Sequence numbers start just short of 2^31, and go on from -2^31. Try it with --client kazoo or go-zk.
link: https://github.com/python-zk/kazoo/issues/730
workload: lock
clients: 3
zoo.cfg: {firstSequence: 2147483640}
