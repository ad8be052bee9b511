use cl_safe::Query;

#[derive(Query)]
struct NoObject {
    name: String,
}

#[derive(Query)]
#[query(cl_safe::Device)]
struct Unnamed(String);

#[derive(Query)]
#[query(cl_safe::Device)]
struct UnknownOption {
    #[query(rename = name)]
    title: String,
}

fn main() {}
