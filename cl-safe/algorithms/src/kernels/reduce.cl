// Combines all the elements into one value.

KERNEL void reduce(KERNEL_PARAMETERS) {
    local TileScan shared;
    Value total = reduce_run(&shared ARGUMENTS);
    if (ME == 0) {
        if (get_num_groups(0) == 1) deliver(total ARGUMENTS);
        else store_run_total(total ARGUMENTS);
    }
#ifdef LOOK_BACK
    // The group that ends last combines the runs, which saves a launch.
    local uint ticket;
    if (ME == 0) ticket = take_ticket(scratch);
    SYNC();
    if (ticket > 0 && ticket == get_num_groups(0) - 1) {
        total = total_of_runs(get_num_groups(0), &shared.group ARGUMENTS);
        if (ME == 0) deliver(total ARGUMENTS);
    }
#endif
    CHECK_LOOPS();
}

#ifndef LOOK_BACK
KERNEL void combine_runs(KERNEL_PARAMETERS) {
    local GroupScan shared;
    Value total = total_of_runs((n + run - 1) / run, &shared ARGUMENTS);
    if (ME == 0) deliver(total ARGUMENTS);
    CHECK_LOOPS();
}
#endif
