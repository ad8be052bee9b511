typedef struct { int value; } Packet;

kernel void send(write_only pipe Packet out, int value) {
    Packet packet = {value};
    write_pipe(out, &packet);
}

kernel void receive(read_only pipe Packet in, global atomic_int *total) {
    Packet packet;
    if (read_pipe(in, &packet) == 0) atomic_fetch_add(total, packet.value);
}
