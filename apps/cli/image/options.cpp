// Turns the command line into the structs of segment.hpp, and into those of training.

#include "options.hpp"

#include "image/segment.hpp"
#include "image/training_flags.hpp"

namespace sepset::cli {
namespace {

Box parse_box(const std::string& text) {
  Fields fields;
  split_on(',', text, fields);
  std::vector<std::size_t> numbers;
  for (const std::string_view field : fields) {
    const long long number = parse_integer(trim(field)).value_or(-1);
    if (number >= 0) numbers.push_back(static_cast<std::size_t>(number));
  }
  if (fields.size() != 4 || numbers.size() != 4) {
    throw CLI::ValidationError(
        "--box", in_quotes(text) + " is not four whole numbers from 0, as X0,Y0,X1,Y1");
  }
  if (numbers[0] >= numbers[2] || numbers[1] >= numbers[3]) {
    throw CLI::ValidationError(
        "--box", "X1 and Y1 must be above X0 and Y0: they are the far corner, not the size");
  }
  return {numbers[0], numbers[1], numbers[2], numbers[3]};
}

CLI::Validator finite_from_zero(bool may_be_zero) {
  return {[=](const std::string& text) {
            const double number = parse_real(text).value_or(-1);
            if (number > 0 || (number == 0 && may_be_zero)) return std::string();
            return fmt::format("{} is not a number {}", text,
                               may_be_zero ? "of at least 0" : "above 0");
          },
          ""};
}

void add_reading_options(CLI::App& command, ScoreOptions& scores,
                         std::optional<Orientation>& orientation) {
  add_choice(command, "--unary-kind", scores.kind, ScoreKind::costs,
             "What the scores are, if they are not normalised");
  const auto set_order = [&scores](const std::string& axis) {
    scores.order = axis == "first" ? ChannelOrder::first : ChannelOrder::last;
  };
  command
      .add_option_function<std::string>(
          "--label-axis", set_order, "Where the scores' labels are, if their shape leaves a doubt")
      ->check(CLI::IsMember({"first", "last"}))
      ->type_name("");
  add_choice(command, "--orientation", orientation, Orientation::stored,
             "How to take an image that has an EXIF orientation");
}

KernelWidths parse_kernel(const std::string& text) {
  Fields fields;
  split_on(',', text, fields);
  const std::optional<double> position = parse_real(trim(fields.front()));
  const std::optional<double> colour = fields.size() > 1 ? parse_real(trim(fields[1])) : 0;
  if (position && colour && fields.size() <= 2) return {*position, *colour};
  throw CLI::ValidationError("--kernel", in_quotes(text) + " is not like 5 or 40,8");
}

void add_sources(CLI::App& command, Segment& segment) {
  CLI::App& sources = *command.add_option_group("What to start from");
  sources.require_option(1);
  auto* const box =
      sources
          .add_option_function<std::string>(
              "--box", [&segment](const std::string& text) { segment.box = parse_box(text); },
              "A box round the object, which gets label 1")
          ->type_name("X0,Y0,X1,Y1");
  auto* const scribbles = sources
                              .add_option("--scribbles", segment.files.scribbles,
                                          "Strokes, with a value or colour for each label")
                              ->type_name("PNG");
  auto* const unary = sources
                          .add_option("--unary", segment.files.unary,
                                      "A classifier's scores, or a PNG of rough labels")
                          ->type_name("NPY");
  sources.add_option("--model", segment.model_file, "What `train` saved from a folder of images")
      ->type_name("MODEL");

  command.option_defaults()->group("Reading the files");
  add_reading_options(command, segment.scores, segment.orientation);
  command.add_option("--confidence", segment.confidence,
                     "How likely a rough label is to be right (default: 0.7)");
  command
      .add_option("--unknown", segment.unknown,
                  "The rough label that stands for none (default: 255)")
      ->check(at_least(0));
  for (const char* flag : {"--confidence", "--unknown"}) command.get_option(flag)->needs(unary);
  for (const char* flag : {"--unary-kind", "--label-axis"})
    command.get_option(flag)->excludes(box, scribbles);
}

// Neighbouring pixels and levels are 1 apart, so narrower kernels all link nothing.
std::string check_width(const std::string& text) {
  return parse_real(text).value_or(0) < 0.1 ? text + " is below 0.1, the narrowest kernel" : "";
}

void add_dense_options(CLI::App& command, Segment& segment) {
  command.option_defaults()->group("The dense CRF");
  const auto add = [&](const std::string& flag, double& value, const std::string& help) {
    command.add_option(flag, value, help)
        ->check(finite_from_zero(flag.ends_with("weight")))
        ->check(flag.ends_with("width") ? CLI::Validator(check_width, "") : CLI::Validator())
        ->each([&segment, flag](const std::string& /*text*/) { segment.dense_option = flag; })
        ->capture_default_str();
  };
  DenseSmoothing& dense = segment.refine.dense;
  add("--bilateral-weight", dense.bilateral_weight, "How strongly pixels of like colour agree");
  add("--bilateral-width", dense.bilateral_width, "Over how many pixels");
  add("--colour-width", dense.colour_width, "Over what difference in colour, where white is 255");
  add("--spatial-weight", dense.spatial_weight, "How strongly near pixels of any colour agree");
  add("--spatial-width", dense.spatial_width, "Over how many pixels");
}

void add_region_options(CLI::App& command, Segment& segment) {
  command.option_defaults()->group("Regions");
  const auto add = [&](const std::string& flag, auto& value, std::string& given, const char* help) {
    return command.add_option(flag, value, help)
        ->each([&given, flag](const std::string& /*text*/) { given = flag; })
        ->capture_default_str();
  };
  RegionSmoothing& regions = segment.refine.regions;
  auto* const own = add("--regions", segment.files.regions, segment.region_option,
                        "A PNG or .npy map of your own regions, in place of SLIC's");
  add("--region-size", regions.size, segment.region_option, "A superpixel's side in pixels")
      ->check(finite_from_zero(false))
      ->excludes(own);
  add("--compactness", regions.compactness, segment.region_option, "Higher makes them squarer")
      ->check(finite_from_zero(false))
      ->excludes(own);
  add("--region-weight", regions.consistency.weight, segment.robust_option,
      "For robust: the cost of a pixel that differs from its region")
      ->check(finite_from_zero(true));
  add("--truncation", regions.consistency.truncation, segment.robust_option,
      "For robust: the share of a region beyond which more cost nothing")
      ->check(finite_from_zero(false) & CLI::Range(0.0, 1.0).description(""));
}

}  // namespace

void describe_folder(CLI::App& command, FolderOptions& folder) {
  command.option_defaults()->group("Images");
  command
      .add_option("--void", folder.void_label,
                  "The label to leave out (default: 255, or the model's)")
      ->check(at_least(0));
  add_reading_options(command, folder.scores, folder.orientation);
}

void describe_image_training(CLI::App& command, ImageTrainingOptions& options) {
  add_choice(command, "--crf", options.crf, ImageCrf::dense,
             "Which pixels interact (default: dense)");
  command
      .add_option("--balance", options.balance,
                  "From 0, where all pixels count alike, to 1, where all classes do")
      ->capture_default_str();
  command.add_option("--cell", options.cell, "The side of the squares in which cues are measured")
      ->check(at_least(4));
  command.add_option("--region-size", options.region_size, "For grid and superpixel: their side")
      ->check(at_least(1));
  const auto store = [&options](const std::vector<std::string>& texts) {
    for (const std::string& text : texts) options.kernels.push_back(parse_kernel(text));
  };
  command
      .add_option_function<std::vector<std::string>>(
          "--kernel", store, "For dense: a width in pixels, and one in CIELAB; repeatable")
      ->type_name("PIXELS[,COLOUR]")
      ->allow_extra_args(false);
}

void describe(CLI::App& command, Segment& segment) {
  SegmentFiles& files = segment.files;
  command
      .add_option("IMAGE", files.image,
                  "A PNG or JPEG; or a folder, and then all files are folders")
      ->required();
  command.add_option("-o,--output", files.labels, "Where to write the labels, as a palette PNG")
      ->required();
  command.add_option("--overlay", files.overlay, "Also write the image, tinted by label")
      ->type_name("PNG");
  command.add_option("--marginals", files.marginals, "Also write each label's probability")
      ->type_name("NPY");
  add_sources(command, segment);

  command.option_defaults()->group("Solving");
  add_choice(command, "--crf", segment.crf, CrfKind::robust,
             "Which pixels interact (default: dense for --unary, else grid)");
  add_choice(command, "--solver", segment.refine.solver, ImageSolver::trws,
             "The dense CRF has only mean-field");
  command
      .add_option("--max-iterations", segment.refine.max_iterations,
                  "Of the solver (default for the dense CRF: 5)")
      ->check(at_least(0));
  command
      .add_option("--smoothness", segment.smoothness,
                  fmt::format("The weight of a grid's edges (default: {} for --unary, else {})",
                              GridSmoothing().weight, InteractiveOptions().smoothness))
      ->check(finite_from_zero(true));
  add_seed(command, segment.refine.seed, "For Gibbs sampling");
  add_dense_options(command, segment);
  add_region_options(command, segment);
  for (CLI::Option* option : command.get_options()) {
    const std::string& group = option->get_group();
    if (group == "Solving" || group == "The dense CRF" || group == "Regions")
      option->excludes(command.get_option("--model"));
  }
}

void describe(CLI::App& command, SegmentCommon& common) {
  add_run_options(command, common.threads, common.quiet, common.json);
}

void add_image_commands(CLI::App& app) {
  add_command<Segment, SegmentCommon>(
      app, "segment", "Label the pixels of an image, from a box, scribbles, scores or a model");
}

}  // namespace sepset::cli
