// Writes the value of an expression for each element.

EVALUATION Outputs evaluate(ulong i, Inputs inputs PARAMETERS);

KERNEL void map(KERNEL_PARAMETERS) {
    EACH_TILE(start) {
        Outputs outputs[ROWS][WIDTH];
        EVALUATE_TILE(start, outputs);
        store_tile(start, outputs ARGUMENTS);
    }
    CHECK_LOOPS();
}
